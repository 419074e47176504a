"""Several multi-label inputs, brought to the same labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalreport.core.cases import Cases
from evalreport.core.errors import InputError, message
from evalreport.core.multilabel import LabelCases, LabelMatrix, cells_of, label_matrix
from evalreport.words import labels


def with_shared_labels(named: Sequence[tuple[str, Cases]], test_sets: Sequence[str]) -> list[Cases]:
    """Listed labels must be the same in all. Tags are those of any model or run on the same test set."""
    parts = []
    for name, cases in named:
        if not isinstance(cases, LabelCases):
            template = "{name} has one class for each case, and the others have several labels. Add --task multi-label."
            raise InputError(message(template, name=name))
        parts.append(cases)
    listed = next((cases.classes for cases in parts if cases.are_labels_listed), None)
    by_set: dict[str, dict[str, str]] = {}
    for cases, test_set in zip(parts, test_sets, strict=True):
        for label in cases.classes:
            by_set.setdefault(test_set, {}).setdefault(labels.folded(label), label)
    shared: list[Cases] = []
    for (name, _), cases, test_set in zip(named, parts, test_sets, strict=True):
        names = listed or tuple(sorted(by_set[test_set].values(), key=labels.natural_order))
        shared.append(_with_labels(name, cases, names, is_listed=listed is not None))
    return shared


def _with_labels(name: str, cases: LabelCases, names: tuple[str, ...], is_listed: bool) -> LabelCases:
    if cases.classes == names:
        return cases
    key = labels.loose if is_listed else labels.folded
    place_of = {key(label): place for place, label in enumerate(names)}
    own = set(map(key, cases.classes))
    if not own <= place_of.keys() or (cases.are_labels_listed and len(own) < len(names)):
        unshared = [label for label in (*names, *cases.classes) if (key(label) in own) != (key(label) in place_of)]
        raise InputError(
            message(
                "{name} has other labels than the rest: only one side has {unshared}.\n"
                "List those to evaluate with --classes.",
                name=name,
                unshared=labels.listed(unshared),
            )
        )
    places = np.array([place_of[key(label)] for label in cases.classes])

    def moved(matrix: LabelMatrix | None) -> LabelMatrix | None:
        if matrix is None:
            return None
        of_label, of_case = cells_of(matrix)
        return label_matrix(places[of_label], of_case, (len(names), cases.rows))

    return replace(
        cases,
        classes=names,
        true_labels=moved(cases.true_labels),
        unknown_labels=moved(cases.unknown_labels),
        predicted_labels=moved(cases.predicted_labels),
        scores=None if cases.scores is None else cases.scores[places.argsort()],
        ranks=None if cases.ranks is None else cases.ranks[places.argsort()],
    )


def refuse_other_labels(name: str, model: LabelCases, first_name: str, first: LabelCases) -> None:
    """Raises where two inputs that have the same rows and labels differ in their truth."""
    differs = (model.true_labels != first.true_labels) + (model.unknown_labels != first.unknown_labels)
    of_label, of_case = cells_of(differs)
    if not len(of_case):
        return
    place = int(of_case.argmin())
    raise InputError(
        message(
            "The truth differs on {count:,} rows: in the label {label!r}, {first_row} of {first} is not as "
            "{row} of {name}.\nModels and runs need the same rows with the same truth.",
            count=len(np.unique(of_case)),
            label=first.classes[of_label[place]],
            first_row=first.metadata.row_name(of_case[place]),
            first=first_name,
            row=model.metadata.row_name(of_case[place]),
            name=name,
        )
    )
