"""The work on one input, which is the same in a local process and on a cluster."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import structs

from evalreport.batch.past import Past, judged
from evalreport.batch.records import MISTAKES, WHOLE
from evalreport.core.errors import EvalReportError, message, public
from evalreport.core.files import Source
from evalreport.core.options import Options
from evalreport.core.options.values import Pairs
from evalreport.report.language import Language
from evalreport.results.mistakes import Mistakes
from evalreport.results.result import Result
from evalreport.results.sets import SetResults
from evalreport.results.storage import AnyDocument, from_json, results_in, to_json
from evalreport.results.study import Parts
from evalreport.version import __version__
lazy from evalreport import pipeline
lazy from evalreport.report.presentation import presented
lazy from evalreport.report.sections.verdict import banner
lazy from evalreport.writers.documents import Renderer


@dataclass(frozen=True)
class Kept:
    """What the batch keeps of the result on one set."""

    result: Result  # without its curves and its mistakes
    has_caution: bool

    @classmethod
    def of(cls, result: Result) -> Kept:
        return cls(_without_curves(result), banner(Language(), result).tone == "caution")


@dataclass(frozen=True)
class Done:
    """What a task made."""

    reports: dict[str, bytes]  # by format
    document: bytes = b""  # the JSON from which they can be made again
    results: dict[str, Kept] = field(default_factory=dict)


@dataclass(frozen=True)
class Evaluate:
    """Evaluates one version of an input, and renders its reports."""

    source: Source
    options: Options
    formats: tuple[str, ...]
    pasts: Mapping[str, Past]  # by set; one that is not there has no history
    version: str = __version__

    def travelling(self) -> Evaluate:
        """With every file as bytes, for a worker that has no access to this disk."""
        side_files = {name: source.loaded() for name, source in self.options.sources().items()}
        options = replace(self.options, **side_files)  # type: ignore[arg-type]
        return replace(self, source=self.source.loaded(), options=options)

    def run(self) -> Done:
        """The reports, with what the history is to keep."""
        evaluated, tables = self._evaluated()
        document, results = self._judged(evaluated)
        document = _renamed(document, self.options.rename)
        kept = {set_name: Kept.of(result) for set_name, result in results.items()}
        reports = _rendered(document, tuple(form for form in self.formats if form not in tables))
        return Done(reports | tables, to_json(document), kept)

    def _evaluated(self) -> tuple[Result | SetResults[Result], dict[str, bytes]]:
        """The document and, by its format, the table of --mistakes. That is written apart, to come back as bytes."""
        options = replace(self.options, rename=(), mistakes=None)
        form = next((form for form in self.formats if form.startswith(MISTAKES)), None)
        if form is None:
            return pipeline.file_result(self.source, options), {}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, form)
            document = pipeline.file_result(self.source, replace(options, mistakes=path))
            return document, {form: path.read_bytes()}

    def _judged(self, document: Result | SetResults[Result]) -> tuple[AnyDocument, dict[str, Result]]:
        """The document with each test set held to its own history, and the results that are to be recorded."""
        if isinstance(document, Result):
            result = self._held_to_past(document, WHOLE)
            return result, {WHOLE: result}
        results = {name: self._held_to_past(document.sets[name], name) for name in document.test_sets}
        return structs.replace(document, sets=document.sets | results), results

    def _held_to_past(self, result: Result, set_name: str) -> Result:
        return judged(result, self.options, self.pasts.get(set_name, Past()))


@dataclass(frozen=True)
class MarkOutdated:
    """Renders a saved result again, with a title and a note that say it is outdated."""

    source: Source
    name: str
    formats: tuple[str, ...]
    date: str
    version: str = __version__

    def travelling(self) -> MarkOutdated:
        return replace(self, source=self.source.loaded())

    def run(self) -> Done:
        document = from_json(self.source)
        shown = document.presentation
        say = Language(shown.lang)
        title = say("batch.outdated_title", title=shown.title or shown.model_name or self.name)
        note = say.sentences([say("batch.outdated_note", date=self.date), shown.note or ""])
        marked = structs.replace(document, presentation=structs.replace(shown, title=title, note=note))
        return Done(_rendered(marked, self.formats))


BatchTask = Evaluate | MarkOutdated
Outcome = Done | EvalReportError


def perform(task: BatchTask) -> Outcome:
    """Runs in a worker. Whatever goes wrong is returned, since it is this task's failure alone."""
    if task.version != __version__:
        return EvalReportError(
            public(
                f"The worker has evalreport {__version__}, and this machine has {task.version}. Install one version on "
                "both."
            )
        )
    try:
        return task.run()
    except EvalReportError as error:
        return EvalReportError(*error.args)  # without its cause, which may not travel
    except Exception as error:
        return unexpected(task.source.name, error)


def unexpected(file: str, error: BaseException) -> EvalReportError:
    """An error that nobody worded, and that may quote anything."""
    return EvalReportError(
        message(
            "{file} could not be evaluated: {kind}({cause})",
            file=public(file),
            kind=public(type(error).__name__),
            cause=str(error),
        )
    )


def _renamed(document: AnyDocument, rename: Pairs) -> AnyDocument:
    """One --rename serves inputs with different classes, so each takes the pairs that name one of its own."""
    first = results_in(document)[0]
    own_pairs = tuple((old, new) for old, new in rename if first.class_called(old))
    # Ids have been withheld already, unless they were asked for.
    return presented(document, Options(rename=own_pairs, show_ids=True))


def _rendered(document: AnyDocument, formats: tuple[str, ...]) -> dict[str, bytes]:
    renderer = Renderer(document)
    return {form: renderer.render(form) for form in formats}


def _without_curves(result: Result) -> Result:
    return structs.replace(
        result,
        roc=None,
        precision_recall=None,
        calibration=None,
        thresholds=None,
        threshold_counts=None,
        timeline={},
        time_axis=None,
        training=None,
        folds=_parts_without_curves(result.folds),
        runs=_parts_without_curves(result.runs),
        presentation=structs.replace(result.presentation, logo=None, css=None),
        mistakes=Mistakes(result.mistakes.total),
    )


def _parts_without_curves(parts: Parts | None) -> Parts | None:
    if parts is None:
        return None
    bare = {name: structs.replace(part, roc=None) for name, part in parts.parts.items()}
    return structs.replace(parts, parts=bare, roc=None)
