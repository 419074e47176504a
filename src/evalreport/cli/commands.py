"""The commands. Each imports the API only when it runs, so that `--help` need not wait for NumPy."""

import glob
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import click

from evalreport.cli.batch import run_batch_command
from evalreport.cli.delivery import deliver
from evalreport.cli.flags import Command, given_flags
from evalreport.cli.streams import print_error
from evalreport.cli.tuning import tune_for_one_report, without_pandas
from evalreport.core.config import Settings
from evalreport.core.errors import EvalReportError
from evalreport.core.options import BatchOptions, Options, OutputOptions, ScoringOptions
from evalreport.version import __version__
lazy from evalreport import api
lazy from evalreport.results.storage import AnyDocument
lazy from evalreport.sources.formats import is_saved_result, source_at
lazy from evalreport.sources.parts import table_paths

_REPORT_OPTIONS = (OutputOptions, Options)
_SCORE_OPTIONS = (ScoringOptions, OutputOptions, Options)
_BATCH_OPTIONS = (BatchOptions, Options)


class _Commands(click.Group):
    """`report` is the default command, and our errors end in a message and a status."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, "-h", "--help", "--version"):
            args = ["report", *args]
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except EvalReportError as error:
            _fail(str(error), error.exit_status)
        except MemoryError:
            _fail("There is not enough memory for this input.", 1)


def _fail(message: str, status: int) -> NoReturn:
    print_error(f"Error: {message}")
    sys.exit(status)


def _expanded(files: Sequence[str]) -> list[str]:
    """Windows's shells leave `~` and globs to the program."""
    if sys.platform != "win32":
        return list(files)
    expanded = []
    for file in map(os.path.expanduser, files):
        is_literal = os.path.lexists(file)
        matches = [] if is_literal else sorted(glob.glob(file))  # noqa: PTH207
        expanded += matches or [file]
    return expanded


def _with_parts(inputs: Sequence[str]) -> list[str]:
    """A folder stands for its tables, none of which an output may replace."""
    folders = filter(Path.is_dir, map(Path, inputs))
    return [*inputs, *(str(path) for folder in folders for path in table_paths(folder))]


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__)
def main() -> None:
    """Turn a classifier's predictions into a report.

    \b
    Examples:
      evalreport predictions.xlsx -o report.pdf
      evalreport compare new.csv old.csv -o comparison.html
      evalreport score model.pt images/ --preprocess crop:224 -o report.pdf
      evalreport batch nightly/ --out-dir reports

    `evalreport report --help` lists the options. The exit status is 0 when done, 1 for bad input, 2 for wrong usage,
    and 3 when the reports are written but a requirement is not met.
    """


@main.command(cls=Command, option_sets=_REPORT_OPTIONS)
@click.argument("files", nargs=-1, required=True)
def report(files: tuple[str, ...], **flags: Any) -> None:
    """Report on a table of predictions (the default command).

    \b
    Examples:
      evalreport predictions.xlsx -o report.pdf -o report.html
      evalreport screening.csv --by site --group patient -o report.pdf
      evalreport predictions.csv --require "recall[*]>=0.8" -o report.json

    A file is a workbook (.xlsx, .xlsm, .xls, .ods); text (.csv, .tsv, .txt, .json, .jsonl), which may end in .gz;
    .parquet, .feather, .arrow or .npz; or - for standard input. A saved .json result is rendered again. Several files,
    or a folder, are test sets, folds, runs or the parts of one table.
    """
    inputs = _expanded(files)

    def evaluate(settings: Settings) -> AnyDocument:
        with without_pandas():
            sources: list[Any] = list(map(source_at, inputs))
            if len(sources) == 1 and is_saved_result(sources[0]):
                return api.load(sources[0], **settings)
            return api.evaluate_file(*sources, **settings)

    tune_for_one_report()
    deliver(evaluate, _with_parts(inputs), given_flags(flags), _REPORT_OPTIONS)


@main.command(cls=Command, option_sets=_REPORT_OPTIONS)
@click.argument("files", nargs=-1, required=True)
def compare(files: tuple[str, ...], **flags: Any) -> None:
    """Compare models on the same rows.

    \b
    Examples:
      evalreport compare new.csv old.csv -o comparison.pdf
      evalreport compare all-models.xlsx --group patient -o comparison.html

    Give several files, which are joined by id, or one that holds several models.
    """
    inputs = _expanded(files)

    def evaluate(settings: Settings) -> AnyDocument:
        with without_pandas():
            return api.compare(*inputs, **settings)

    tune_for_one_report()
    deliver(evaluate, _with_parts(inputs), given_flags(flags), _REPORT_OPTIONS)


@main.command(cls=Command, option_sets=_SCORE_OPTIONS)
@click.argument("model")
@click.argument("data")
def score(model: str, data: str, **flags: Any) -> None:
    """Run a torch model, and report on its predictions.

    \b
    Examples:
      evalreport score model.pt images/ --preprocess crop:224 -o report.pdf
      evalreport score model.pt features.csv --truth label --predictions predictions.xlsx

    MODEL is a file, a save_pretrained folder, timm:NAME or hf:NAME[@REVISION]. DATA is a folder with a subfolder for
    each class; a table of image paths (with --images), texts (with --text) or numeric features (with --truth); arrays
    in a .npz or .pt file; or data.py:dataset.
    """

    def evaluate(settings: Settings) -> AnyDocument:
        return api.score(model, data, **settings)

    deliver(evaluate, [model, data], given_flags(flags), _SCORE_OPTIONS)


@main.command(cls=Command, option_sets=_BATCH_OPTIONS)
@click.argument("inputs", nargs=-1)
def batch(inputs: tuple[str, ...], **flags: Any) -> None:
    """Report on many files, with an index and a history.

    \b
    Examples:
      evalreport batch nightly/ --out-dir reports
      evalreport batch "models/*.csv" --out-dir reports --max-drop accuracy:0.02

    INPUTS are files, folders and globs. A --config file can list them, or name models in [models.NAME] tables.
    """
    tune_for_one_report()
    run_batch_command(inputs, given_flags(flags))
