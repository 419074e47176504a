"""What diagnosis needs to know of cases with several labels."""

import numpy as np
from msgspec.structs import replace

from evalreport.analysis import catalog
from evalreport.analysis.diagnosis.scopes import Target, most_mistaken
from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.multilabel.evaluation import LabelEvaluation
from evalreport.core.multilabel import count_by_case, count_by_label, has_label
from evalreport.metrics.excess import Outcomes


def label_targets(evaluation: Evaluation) -> list[Target]:
    """Cases with any wrong label, and then the labels that are most often missed or added.

    Cases are held against others with the same true labels, so that another mix of labels is no fault.
    """
    assert isinstance(evaluation, LabelEvaluation)
    cases, sampling = evaluation.cases, evaluation.sampling
    outcomes = Outcomes(evaluation.strata, ~evaluation.is_right, cases.groups, cases.weights)
    wrong_cases = sampling.total_of(outcomes.is_wrong)
    targets = [Target("any", None, np.ones(cases.rows, bool), outcomes, catalog.SUBSET_ACCURACY, wrong_cases)]

    missed, added = evaluation.confusion.misses, evaluation.confusion.additions
    wrong_labels = float(sampling.weighted(count_by_case(missed + added).astype(np.float64)).sum())
    for place in most_mistaken(np.concatenate([count_by_label(missed), count_by_label(added)])):
        is_added, label = divmod(place, len(cases.classes))
        is_true = has_label(cases.true_labels, label)
        of_label = replace(outcomes, is_wrong=has_label(added if is_added else missed, label))
        target = Target("missed", cases.classes[label], is_true, of_label, catalog.RECALL, wrong_labels)
        if is_added:
            is_false = ~is_true & ~has_label(cases.unknown_labels, label)
            target = replace(target, kind="added", is_exposed=is_false, headline=catalog.SPECIFICITY)
        targets.append(target)
    return targets
