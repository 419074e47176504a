"""From flags and a configuration file to what a batch is to do."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalreport.analysis import gates
from evalreport.batch.naming import is_reserved
from evalreport.batch.records import MISTAKES
from evalreport.core import config
from evalreport.core.errors import EvalReportError, UsageError
from evalreport.core.files import Source
from evalreport.core.options import BatchOptions, GateOptions, Options, Setting
from evalreport.core.options.values import PATHS, TEXT, several

_MODEL_NAME = re.compile(r"[^\W_][\w.+ -]*(?<![. ])")


@dataclass(frozen=True)
class ModelPlan:
    """A [models.NAME] table."""

    patterns: tuple[str, ...]
    options: Options
    max_age: float | None


@dataclass(frozen=True)
class Plan:
    """Everything that was asked for, checked."""

    out_dir: Path
    batch: BatchOptions
    options: Options
    inputs: Sequence[str]
    models: dict[str, ModelPlan]
    side_files: tuple[Path, ...]  # all that is read beside the inputs

    @property
    def only_accepts(self) -> bool:
        return not (self.inputs or self.models)


def parsed(inputs: Sequence[str], given: Mapping[str, Any]) -> Plan:
    """Raises for wrong usage before anything is read or written."""
    settings = config.merged(given, config.keys_of(Options, BatchOptions) | {"inputs": PATHS, "models": TEXT})
    listed_inputs = several(settings.pop("inputs", ()))
    tables = settings.pop("models", {})
    batch = BatchOptions.parse(config.take(settings, BatchOptions))
    if batch.out_dir is None:
        raise UsageError("Give the folder for the reports with --out-dir DIR.")
    if batch.accept and not given.get("accept"):
        raise UsageError("`accept` in a file would accept every later drop too. Give --accept NAME once, as a flag.")
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        raise UsageError("Each model needs a table of its own: [models.NAME].")
    if not (inputs or listed_inputs or tables or batch.accept):
        raise UsageError("Give files, folders or globs, or a --config file with `inputs` or [models.NAME] tables.")
    if len({name.casefold() for name in tables}) < len(tables):
        raise UsageError("Two models' names differ only in letter case, so on some systems they would share a report.")

    options = _options(settings, batch)
    models = {name: _model(name, table, settings, given, batch) for name, table in tables.items()}
    side_files = _side_files([options, *(model.options for model in models.values())])
    if given.get("config"):
        side_files.append(Path(given["config"]))
    return Plan(batch.out_dir, batch, options, inputs or listed_inputs, models, tuple(side_files))


def report_formats(batch: BatchOptions, options: Options) -> tuple[str, ...]:
    """The endings of an input's reports. Of `--mistakes TABLE` only the ending counts, since each input has its own."""
    if options.mistakes is None:
        return batch.format
    return (*batch.format, MISTAKES + options.mistakes.suffix.lower())


def out_dir_of(given: Mapping[str, Any]) -> Path | None:
    """The output folder of a plan that is otherwise wrong, where that can still be told."""
    out_dir = given.get("out_dir")
    try:
        if not out_dir and given.get("config"):
            table = tomllib.loads(Source.at(given["config"]).read().decode("utf-8-sig"))
            wanted = {key: value for key, value in table.items() if key in ("out_dir", "out-dir")}
            out_dir = config.checked(wanted, config.keys_of(BatchOptions), Path(given["config"])).get("out_dir")
        return BatchOptions.parse({"out_dir": out_dir}).out_dir
    except EvalReportError, ValueError:
        return None


def _options(settings: config.Settings, batch: BatchOptions) -> Options:
    options = Options.parse(settings)
    options.check()
    options.refuse_joining_files()
    options.refuse_meaningless(Setting.ONE_MODEL)
    gates.rules(options)
    if options.images and batch.scheduler:
        raise UsageError(
            "--images needs the images on the machine that draws the report, so it cannot go with --scheduler."
        )
    return options


def _side_files(option_sets: Sequence[Options]) -> list[Path]:
    paths: list[Path] = []
    for options in option_sets:
        paths.extend(source.content for source in options.sources().values() if isinstance(source.content, Path))
    return paths


def _model(
    name: str, table: config.Settings, shared: config.Settings, given: Mapping[str, Any], batch: BatchOptions
) -> ModelPlan:
    keys = config.keys_of(Options) | {"input": PATHS, "max_age": TEXT}
    own = config.checked(table, keys, Path(given.get("config", "")), f", [models.{name}]")
    if not _MODEL_NAME.fullmatch(name) or is_reserved(name):
        raise UsageError(
            f"[models.{name}]: the name is also that of its report, so use letters, digits, - and _, and not index or "
            "summary."
        )
    if "input" not in own:
        raise UsageError(f'[models.{name}] needs a file or a glob: input = "predictions/{name}-*.csv".')
    patterns = several(own.pop("input"))
    max_age = BatchOptions.parse({"max_age": own.pop("max_age", None)}).max_age
    if max_age is None or given.get("max_age") is not None:
        max_age = batch.max_age

    flags = {key: value for key, value in given.items() if key in shared and value is not None}
    settings = {"model_name": name} | shared | own | flags
    # A model's rules add to the shared ones, where its other keys replace them.
    for key, kind in config.keys_of(GateOptions).items():
        if kind.is_repeatable:
            settings[key] = tuple(dict.fromkeys(several(shared.get(key, ())) + several(own.get(key, ()))))
    return ModelPlan(patterns, _options(settings, batch), max_age)
