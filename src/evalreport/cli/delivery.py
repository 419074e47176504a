"""From a command's flags to its files, its summary and its exit status."""

import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from evalreport.cli.preloading import preloading_writers
from evalreport.cli.status import status_line
from evalreport.cli.streams import print_error, print_output, print_summary
from evalreport.core import config, progress
from evalreport.core.errors import GATE_FAILED
from evalreport.core.files import refuse_overwriting
from evalreport.core.formats import format_of
from evalreport.core.options import OptionSet, OutputOptions, ScoringOptions
lazy from evalreport.cli.typesetter import typesetter_process
lazy from evalreport.results.storage import AnyDocument
lazy from evalreport.writers import terminal
lazy from evalreport.writers.documents import Renderer
lazy from evalreport.writers.typesetting import Typesetter, typeset

_STANDARD_OUTPUT = "-"


def deliver(
    evaluate: Callable[[config.Settings], AnyDocument],
    inputs: Sequence[str],
    given: dict[str, Any],
    option_sets: Sequence[type[OptionSet]],
) -> None:
    """Checks the outputs' names, evaluates, and writes. Exits with a status of its own if a requirement is not met."""
    keys = config.keys_of(*option_sets)
    settings = config.merged(given, keys)
    wanted = OutputOptions.parse(config.take(settings, OutputOptions))
    paths = [Path(name) for name in wanted.output if name != _STANDARD_OUTPUT]
    formats = [format_of(path) for path in paths]
    _refuse_losing_inputs(paths, inputs, settings, keys)

    # Scoring has a progress bar of its own, and imports libraries for most of its start.
    is_scoring = ScoringOptions in option_sets
    status = nullcontext() if is_scoring else status_line()
    preloading = nullcontext() if is_scoring else preloading_writers(formats)
    with _typesetter(is_needed="pdf" in formats) as typesetter, status:
        progress.begin("Step 1 of 3: reading")
        with preloading:
            document = evaluate(settings)
        progress.begin("Step 3 of 3: writing")
        renderer = Renderer(document, typesetter)
        renderer.save(paths, wanted.figures)

    written = [*paths, *filter(None, [wanted.figures, settings.get("mistakes")])]
    if _STANDARD_OUTPUT in wanted.output:
        print_output(renderer.render("json"))
    elif written:
        print_summary(terminal.summary_text(document, written))
    else:
        print_output(terminal.summary_text(document) + "\n")

    # A saved result may hold requirements that failed, but rendering it again is no failure.
    has_requirements = "require" in settings or "max_drop" in settings
    if has_requirements and not document.passed:
        print_error("\n".join(renderer.report.failures()))
        sys.exit(GATE_FAILED)


def _refuse_losing_inputs(
    paths: Sequence[Path], inputs: Sequence[str], settings: config.Settings, keys: config.Keys
) -> None:
    outputs: list[str | Path] = list(paths)
    outputs.extend(settings[name] for name in ("predictions", "mistakes") if settings.get(name))
    side_inputs = [settings[name] for name, kind in keys.items() if kind.is_input_file and settings.get(name)]
    refuse_overwriting(outputs, [*inputs, *side_inputs])


def _typesetter(is_needed: bool) -> AbstractContextManager[Typesetter]:
    if is_needed:
        return typesetter_process()
    return nullcontext(typeset)
