"""Which kinds of mistake a fault is looked for in, and how the false alarms are shared among them."""

import math

import numpy as np
from msgspec.structs import replace

from evalreport.analysis import catalog
from evalreport.analysis.diagnosis.labels import label_targets
from evalreport.analysis.diagnosis.scopes import Target, most_mistaken
from evalreport.analysis.evaluation import Evaluation
from evalreport.metrics.excess import Outcomes


def targets(evaluation: Evaluation) -> list[Target]:
    """First all mistakes together, which get half of the false alarms. The others share the other half."""
    if evaluation.task.is_multi_label:
        together, *alone = label_targets(evaluation)
    else:
        together, *alone = _class_targets(evaluation)
    alone = [replace(target, penalty=math.log(2 * len(alone))) for target in alone]
    return [replace(together, penalty=math.log(2)), *alone]


def _class_targets(evaluation: Evaluation) -> list[Target]:
    cases = evaluation.cases
    outcomes = Outcomes(cases.truth, ~evaluation.is_right, cases.groups, cases.weights)
    all_mistakes = evaluation.sampling.total_of(outcomes.is_wrong)
    together = Target("any", None, np.ones(cases.rows, bool), outcomes, catalog.ACCURACY, all_mistakes)
    alone = []
    for index in most_mistaken(np.bincount(cases.truth[outcomes.is_wrong])):
        target = replace(together, kind="missed", class_name=cases.classes[index], is_exposed=cases.truth == index)
        if index == cases.positive:
            target = replace(target, headline=catalog.RECALL)
        elif cases.positive is not None:
            target = replace(target, kind="false_alarm", headline=catalog.SPECIFICITY)
        alone.append(target)
    return [together, *alone]
