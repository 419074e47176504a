"""The steps from an input to a finished document, which the API, the command line and batch workers all share."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evalreport import origins
from evalreport.analysis import gates
from evalreport.analysis.gates.parsing import with_required_slices
from evalreport.analysis.preparation import prepare
from evalreport.analysis.study import Study
from evalreport.core import progress
from evalreport.core.errors import UsageError
from evalreport.core.files import Source, refuse_overwriting
from evalreport.core.options import Options, Setting
from evalreport.core.study import CasesByKey, StudyCases
from evalreport.reading.studies import TuningByKey, completed, read_study
from evalreport.report.presentation import presented
from evalreport.results.comparison import Comparison
from evalreport.results.result import Result
from evalreport.results.sets import SetResults
from evalreport.results.storage import AnyDocument, from_json
from evalreport.views import judged, judged_again
lazy from evalreport.analysis.diagnosis.review import mistakes_table
lazy from evalreport.writers.mistakes import write_mistakes

OfOneModel = Result | SetResults[Result]
OfModels = Comparison | SetResults[Comparison]


def check(options: Options) -> None:
    """Wrong usage is found before any work is done."""
    options.check()
    gates.rules(options)
    if options.max_drop and not (options.baseline or options.reference):
        raise UsageError(
            "--max-drop needs an earlier result to compare with: --baseline RESULT.json or, in a comparison, "
            "--reference NAME."
        )
    if options.baseline and not options.max_drop:
        raise UsageError("--baseline needs a margin to hold the result to: --max-drop accuracy:0.02.")


def refuse_losing(given: Sequence[Any], options: Options) -> None:
    """Raises where the table of --mistakes would take the place of one of these inputs, or of a side file."""
    if options.mistakes is None:
        return
    inputs = [
        source.content if isinstance(source, Source) else source for source in (*given, *options.sources().values())
    ]
    refuse_overwriting([options.mistakes], [Path(path) for path in inputs if isinstance(path, str | os.PathLike)])


def result_of(read: CasesByKey, options: Options, tuning: TuningByKey | None = None) -> OfOneModel:
    """The report on one model's cases."""
    options.refuse_meaningless(Setting.ONE_MODEL)
    return _of_one_model(completed(read, options, tuning), options)


def file_result(source: Source, options: Options) -> OfOneModel:
    """The report on one table of predictions."""
    return files_result([source], options)


def files_result(given: Sequence[Any], options: Options) -> OfOneModel:
    """The report on one model's predictions in these sources or data frames."""
    options.refuse_meaningless(Setting.ONE_MODEL)
    refuse_losing(given, options)
    return _of_one_model(read_study(given, with_required_slices(options)), options)


def comparison_of(given: Sequence[Any], options: Options, names: Sequence[str] = ()) -> OfModels:
    """The comparison of the models in these sources or data frames."""
    options.refuse_meaningless(Setting.COMPARISON)
    refuse_losing(given, options)
    read = read_study(given, with_required_slices(options), compares=True, model_names=names)
    document: OfModels = _document(read, options)
    return document


def comparison_of_results(documents: Mapping[str, AnyDocument], options: Options) -> OfModels:
    """The comparison of results that still hold their cases."""
    options.refuse_meaningless(Setting.COMPARISON)
    document: OfModels = _document(*origins.recalled(documents, options))
    origins.refuse_changed(documents, document)
    return document


def reopened(source: Source, options: Options) -> AnyDocument:
    """A saved result, which can be shown differently and held to new requirements, but not evaluated again."""
    options.refuse_meaningless(Setting.SAVED_RESULT, file=source.name)
    return presented(judged_again(from_json(source), options), options)


def _of_one_model(read: StudyCases, options: Options) -> OfOneModel:
    document: OfOneModel = _document(read, options)
    origins.remember(document, read, options)
    return document


def _document(read: StudyCases, options: Options, options_by_model: Mapping[str, Options] | None = None) -> Any:
    """A result for one model, or a comparison for several; and one for each set where there are sets."""
    rows = sum(cases.rows for cases in read.cases.values())
    progress.begin(f"Step 2 of 3: evaluating {rows:,} rows")
    prepared = {}
    for key, cases in read.cases.items():
        own_options = (options_by_model or {}).get(key.model, options)
        prepared[key] = prepare(cases, read.tuning_for(key), own_options)
    document = presented(judged(Study(prepared, options), read.roles), options)
    if options.mistakes is not None:
        write_mistakes(mistakes_table({key: run.cases for key, run in prepared.items()}), options.mistakes)
    return document
