"""Which metric decides a comparison, which model is to be beaten, and which one leads."""

from collections.abc import Mapping

from evalreport.analysis import catalog
from evalreport.core.errors import UsageError
from evalreport.core.options import GateOptions
from evalreport.results.comparison import Choice, Comparison, Verdict
from evalreport.results.result import Result

_LOPSIDED = 0.8  # where one class has this share of the cases, accuracy rewards ignoring the others


def deciding_metric(
    results: Mapping[str, Result], primary: str | None, is_threshold_given: bool
) -> tuple[str, Choice] | None:
    """The metric and why it was chosen, or None where the models share none.

    The models' values play no part, so the verdict is never that of whichever metric happened to differ.
    """
    if primary is not None:
        _refuse_unfit_primary(primary, results)
        return primary, "primary"
    any_result = next(iter(results.values()))
    of_labels: tuple[str, Choice] = (catalog.ACCURACY, "usual")
    if any_result.is_multi_label:
        of_labels = (catalog.F1_MICRO, "usual")
    elif any_result.majority.metrics[catalog.ACCURACY] >= _LOPSIDED:
        of_labels = (catalog.BALANCED_ACCURACY, "lopsided")
    of_scores: tuple[str, Choice] = (
        catalog.main_area(len(any_result.classes), any_result.is_multi_label),
        "no-threshold",
    )
    candidates = [of_labels, of_scores]
    has_scores_alone = all(_has_scores_alone(result) for result in results.values())
    if has_scores_alone and not is_threshold_given:
        candidates.reverse()
    for key, choice in candidates:
        if not _models_without(key, results):
            return key, choice
    return None


def reference_name(results: Mapping[str, Result], options: GateOptions) -> str | None:
    """The model that `--reference` means: by its name, or by its file's."""
    given = options.reference
    if given is None:
        return None
    if options.baseline:
        raise UsageError("--max-drop is measured from --baseline or from --reference. Give one of them.")
    if given in results:
        return given
    file = given.replace("\\", "/").rpartition("/")[2]
    from_that_file = [name for name, result in results.items() if result.input.file == file]
    if len(from_that_file) == 1:
        return from_that_file[0]
    raise UsageError(f"--reference: there is no model {given!r}. The models are {', '.join(results)}.")


def verdict(comparison: Comparison, key: str, choice: Choice) -> Verdict:
    """The model with the best value, and those that are not clearly behind it."""
    values = {name: model.metrics[key].value or 0.0 for name, model in comparison.models.items()}
    is_higher_better = catalog.METRICS[key].better == "higher"
    best = max if is_higher_better else min
    leader = best(values, key=values.__getitem__)
    level_with = []
    for other in comparison.models:
        # Across folds the test is of the mean difference, which can go the other way from the pooled values.
        if other != leader and comparison.clearly_better(leader, other, key, is_higher_better) != leader:
            level_with.append(other)
    return Verdict(key, leader, tuple(level_with), choice)


def _has_scores_alone(result: Result) -> bool:
    roles = {column.role for column in result.input.columns}
    return "score" in roles and "prediction" not in roles


def _models_without(key: str, results: Mapping[str, Result]) -> list[str]:
    return [name for name, result in results.items() if key not in result.metrics or result.metrics[key].value is None]


def _refuse_unfit_primary(key: str, results: Mapping[str, Result]) -> None:
    if key not in catalog.METRICS:
        raise UsageError(f"--primary: there is no metric {key}.{catalog.nearest_metric(key, catalog.METRICS)}")
    spec = catalog.METRICS[key]
    if spec.better is None:
        raise UsageError(f"--primary: {key} is neither better high nor better low, so it cannot decide.")
    if not spec.has_interval:
        raise UsageError(f"--primary: {key} has no interval, so no test could tell the models apart.")
    first = next(iter(results.values()))
    thresholds = first.thresholds
    if thresholds and thresholds.population and key in (catalog.PRECISION, catalog.NPV):
        ratio = catalog.LR_POSITIVE if key == catalog.PRECISION else catalog.LR_NEGATIVE
        raise UsageError(
            f"--primary: {key} would be compared in the sample, and not at the --prevalence. "
            f"Use {ratio}, which ranks the models as {key} does in any population."
        )
    lacking = _models_without(key, results)
    if lacking:
        usable = [other for other in catalog.compared(first.is_multi_label) if not _models_without(other, results)]
        raise UsageError(
            f"--primary: {key} is not defined for {', '.join(lacking)}. Every model has {', '.join(usable) or 'none'}."
        )
