"""A study as a document: a result, a comparison, or one of those for each set, held to its requirements."""

from collections.abc import Mapping

from msgspec.structs import replace

from evalreport.analysis import gates
from evalreport.analysis.comparison import compare, rejudged
from evalreport.analysis.gates.basis import basis_of
from evalreport.analysis.gates.reservations import concluded
from evalreport.analysis.sets import set_results
from evalreport.analysis.study import Study
from evalreport.core.errors import InputError, UsageError, message, public
from evalreport.core.options import Options, Setting
from evalreport.core.study import SetRole
from evalreport.results.comparison import Comparison
from evalreport.results.result import Result
from evalreport.results.sets import SetResults
from evalreport.results.storage import AnyDocument, from_json, with_results
lazy from evalreport.analysis.study_verify import verify_study
lazy from evalreport.reading.training_log import read_training_log


def judged(study: Study, roles: Mapping[str, SetRole]) -> AnyDocument:
    """`roles` are those of the study's sets, if it has any."""
    if not roles:
        return _view(study, "")
    studies, documents = {}, {}
    for name, role in roles.items():
        options = study.options
        if role != "test":
            options = options.without_gates()
        studies[name] = study.within(name, options)
        documents[name] = _view(studies[name], name)
    return set_results(studies, documents, roles)


def judged_again(document: AnyDocument, options: Options) -> AnyDocument:
    """A saved document under new requirements, or under its own where none are given."""
    if not isinstance(document, SetResults):
        return _held_again(document, options, "")
    sets = dict(document.sets)
    for name in document.test_sets:
        sets[name] = _held_again(sets[name], options, name)
    return replace(document, sets=sets)


def _held_again(document: Result | Comparison, options: Options, test_set: str) -> Result | Comparison:
    if options.require or options.max_drop:
        document = with_results(document, lambda result: _gated(result, options, test_set))
    document = with_results(document, concluded)
    if isinstance(document, Comparison):
        return rejudged(document, options)
    options.refuse_meaningless(Setting.ONE_MODEL)
    return document


def _view(study: Study, test_set: str) -> Result | Comparison:
    results = {model: _gated(_result(study, model), study.options, test_set) for model in study.models}
    if study.models == [""]:
        return results[""]
    return compare(study, results)


def _result(study: Study, model: str) -> Result:
    options = study.options
    first_run = next(iter(study.runs(model).values()))
    if options.prevalence is not None and first_run.cases.task.is_multi_label:
        raise UsageError(public("--prevalence has no meaning for a multi-label table: each label has its own."))
    if options.prevalence is not None and not first_run.cases.task.has_positive:
        raise InputError(public("--prevalence needs two classes, and the positive one named with --positive."))
    basis = basis_of(first_run.rows, options.deciding())
    study.release_unneeded_ids()
    result = replace(study.result(model), basis=basis)
    if options.verify:
        result = _verified(study, model, result)
    if options.training_log:
        result = replace(result, training=read_training_log(options.training_log, options.encoding))
    return result


def _verified(study: Study, model: str, result: Result) -> Result:
    verify_study(study.runs(model), result)
    return replace(result, verified=True)


def _gated(result: Result, options: Options, test_set: str) -> Result:
    """The result, with the outcome of each `--require` and `--max-drop`."""
    return concluded(gates.apply(result, options, _baseline(options, test_set)))


def _baseline(options: Options, test_set: str) -> Result | None:
    """Where the baseline has sets too, each set is held to its namesake."""
    if options.baseline is None:
        return None
    baseline = from_json(options.baseline)
    if isinstance(baseline, SetResults):
        if test_set not in baseline.sets:
            template = "--baseline has a result for each of the sets {sets}, and this input needs the same: --sets COL."
            raise InputError(message(template, sets=list(baseline.sets)))
        baseline = baseline.sets[test_set]
    if not isinstance(baseline, Result):
        raise InputError(public("--baseline must be the result of one model, not a comparison."))
    return baseline
