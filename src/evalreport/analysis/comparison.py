"""Several models on the same cases: their differences, the verdict, and what each is held to."""

import itertools
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from evalreport.analysis import catalog
from evalreport.analysis.deciding import deciding_metric, reference_name, verdict
from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.gates import reference, rules
from evalreport.analysis.gates.reservations import concluded
from evalreport.analysis.study import Study
from evalreport.core.errors import UsageError
from evalreport.core.options import GateOptions
from evalreport.core.provenance import EXAMPLES
from evalreport.metrics.significance import holm
from evalreport.results.comparison import Changes, Comparison
from evalreport.results.metric import Difference, Metric
from evalreport.results.result import Result

Pair = tuple[str, str]


def compare(study: Study, results: Mapping[str, Result]) -> Comparison:
    """The view of a study that sets its models against each other. `results` are theirs."""
    deciding = deciding_metric(results, study.options.primary, is_threshold_given=study.options.threshold is not None)
    reference_model = reference_name(results, study.options)
    pairs = list(itertools.combinations(study.models, 2))
    differences: dict[str, dict[str, dict[str, Difference]]] = {}
    changes: dict[str, dict[str, Changes]] = {}
    for a, b in pairs:
        differences.setdefault(a, {})[b] = {}
        first, second = study.evaluation(a), study.evaluation(b)
        if first.task.has_predictions and second.task.has_predictions:
            changes.setdefault(a, {})[b] = _changes(first, second)
    any_result = results[study.models[0]]
    for key in _compared_keys(results, study.options):
        for (a, b), difference in _adjusted_differences(study, pairs, key, any_result.level).items():
            differences[a][b][key] = difference

    comparison = Comparison(
        version=any_result.version,
        created=any_result.created,
        level=any_result.level,
        models=dict(results),
        differences=differences,
        changes=changes,
        verdict=None,
        reference=reference_model,
    )

    def contrast(first: str, second: str, key: str, of_class: str | None) -> Metric:
        if of_class is None:
            return study.difference(first, second, key)
        index = any_result.classes.index(of_class)
        return study.difference(first, second, key, of_class=index)

    if deciding:
        comparison = replace(comparison, verdict=verdict(comparison, *deciding))
    return _against_reference(comparison, study.options, contrast)


def rejudged(comparison: Comparison, options: GateOptions) -> Comparison:
    """A saved comparison, whose models have their new gates, under a new `--primary`, `--reference` or `--max-drop`."""

    def stored(first: str, second: str, key: str, of_class: str | None) -> Metric:
        difference = comparison.difference(first, second, key)
        if difference is None or of_class is not None:
            name = key if of_class is None else f"{key}[{of_class}]"
            raise UsageError(f"The saved comparison has no differences in {name}. Compare the predictions again.")
        return difference

    if options.primary:
        deciding = deciding_metric(comparison.models, options.primary, is_threshold_given=False)
        assert deciding is not None
        first, second, *_ = comparison.models
        stored(first, second, options.primary, None)
        comparison = replace(comparison, verdict=verdict(comparison, *deciding))
    if options.reference and options.reference != comparison.reference:
        _refuse_stale_gates(comparison, options)
        comparison = replace(comparison, reference=reference_name(comparison.models, options))
    return _against_reference(comparison, options, stored)


def _refuse_stale_gates(comparison: Comparison, options: GateOptions) -> None:
    has_gates = any(model.gates for model in comparison.models.values())
    if comparison.reference is not None and has_gates and not rules(options):
        raise UsageError(
            f"The saved requirements were judged with {comparison.reference} as the reference. "
            "Give them again with the new --reference."
        )


def _compared_keys(results: Mapping[str, Result], options: GateOptions) -> list[str]:
    first = next(iter(results.values()))
    wanted = {*catalog.compared(first.is_multi_label), options.primary}
    wanted.update(rule.key for rule in rules(options) if rule.is_drop and rule.of_class is None)
    shared = set(catalog.METRICS).intersection(*(result.metrics for result in results.values()))
    if first.is_two_class:
        shared.update((catalog.RECALL, catalog.SPECIFICITY))  # of the second class, where neither is called positive
    return [key for key, spec in catalog.METRICS.items() if key in wanted and key in shared and spec.has_interval]


def _adjusted_differences(study: Study, pairs: Sequence[Pair], key: str, level: float) -> dict[Pair, Difference]:
    """With Holm's p values and, for several pairs, the intervals at the level of each pair's step in his procedure.

    Such an interval leaves out 0 just when the adjusted p is significant.
    """
    differences = {pair: study.difference(*pair, key) for pair in pairs}
    p_values = {pair: difference.p for pair, difference in differences.items() if difference.p is not None}
    smallest_first = sorted(p_values, key=p_values.__getitem__)
    adjusted = holm([p_values[pair] for pair in smallest_first])
    alpha = 1 - level
    tests_left = len(smallest_first)
    for pair, p_adjusted in zip(smallest_first, adjusted, strict=True):
        difference = replace(differences[pair], p_adjusted=p_adjusted)
        if tests_left > 1:
            wider = study.difference(*pair, key, level=1 - alpha / tests_left)
            difference = replace(difference, low_adjusted=wider.low, high_adjusted=wider.high)
        differences[pair] = difference
        if p_adjusted < alpha:
            tests_left -= 1
    return differences


def _changes(first: Evaluation, second: Evaluation) -> Changes:
    (mended,) = (second.is_right & ~first.is_right).nonzero()
    (broken,) = (first.is_right & ~second.is_right).nonzero()
    mended_rows, mended_files = first.cases.metadata.located(mended[:EXAMPLES])
    broken_rows, broken_files = first.cases.metadata.located(broken[:EXAMPLES])
    return Changes(len(mended), len(broken), mended_rows, broken_rows, mended_files, broken_files)


def _against_reference(comparison: Comparison, options: GateOptions, contrast: reference.Contrast) -> Comparison:
    """The reference is held to nothing, and the drops of the other models are measured from it."""
    to_beat = comparison.reference
    if to_beat is None:
        return comparison
    drops = [rule for rule in rules(options) if rule.is_drop and not options.baseline]
    models = {}
    for name, model in comparison.models.items():
        gates = list(model.gates)
        if name == to_beat:
            gates = []
        elif drops:
            gates = [gate for gate in gates if gate.kind == "require"]
            gates += [reference.judge(rule, name, to_beat, comparison.models, contrast) for rule in drops]
        models[name] = concluded(replace(model, gates=tuple(gates)))
    return replace(comparison, models=models)
