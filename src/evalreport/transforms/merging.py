"""Joining classes, such as five grades into referable or not."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from evalreport.core.cases import Cases
from evalreport.core.errors import message, public
from evalreport.core.findings import PREDICTION_NOT_TOP_SCORE
from evalreport.core.options import Options
from evalreport.core.options.values import comma_list
from evalreport.core.provenance import EXAMPLES, Note
from evalreport.schema.classes import ClassList
from evalreport.transforms.thresholds import refusal
from evalreport.words.labels import listed

_SUM_DECIMALS = 14
_ROUNDED_FROM = 1e-4  # a smaller sum would lose digits that order it among the others


def merged(cases: Cases, options: Options) -> Cases:
    """Probabilities add up, and predictions follow their class. `--positive` names a class of the outcome."""
    if not options.merge:
        return cases
    new_names = _new_names(cases, options)
    classes = tuple(dict.fromkeys(new_names))
    if len(classes) < 2:
        raise refusal(cases, public("--merge would leave only one class."))
    # The place past the last class, for no valid answer, stays the place past the last.
    new_places = np.array([*map(classes.index, new_names), len(classes)])

    predicted = None
    if cases.predicted is not None:
        predicted = new_places[cases.predicted]
    scores = None
    if cases.scores is not None:
        if cases.score_kind != "probability":
            advice = "For logits, add --score-type logit. To merge the labels alone, add --scores none."
            raise refusal(cases, public(f"--merge adds up probabilities, and these scores do not sum to 1.\n{advice}"))
        scores = np.zeros((len(classes), cases.rows))
        for place, column in zip(new_places, cases.scores, strict=False):
            scores[place] += column
        # Sums of short decimals must tie with each other, and reach a threshold, as they do on paper.
        scores = np.where(scores > _ROUNDED_FROM, scores.round(_SUM_DECIMALS), scores).clip(0, 1)

    notes = []
    for name in classes:
        members = [old for old, new in zip(cases.classes, new_names, strict=True) if new == name]
        if members != [name]:
            notes.append(Note("merged", {"name": name, "members": members[:EXAMPLES], "count": len(members)}))
    # A prediction that led among the old classes need not lead among the new, and is no fault for that.
    findings = tuple(finding for finding in cases.findings if finding.code != PREDICTION_NOT_TOP_SCORE.code)
    joined = replace(
        cases,
        input=structs.replace(cases.input, subject=None),
        classes=classes,
        positive=_positive(cases, classes, options.positive),
        grades=None,
        truth=new_places[cases.truth],
        predicted=predicted,
        scores=scores,
        ranks=None,
        confidence=None,
        findings=findings,
    )
    return joined.noting(*notes)


def _new_names(cases: Cases, options: Options) -> list[str]:
    """For each class, its name after the merges."""
    known = ClassList(cases.classes)
    new_names: dict[int, str] = {}
    for name, members in options.merge:
        for member in comma_list(members):
            place = known.find(member)
            if place is None:
                template = "--merge {name}: there is no class {member!r}. The classes are {classes}."
                raise refusal(cases, message(template, name=name, member=member, classes=listed(cases.classes)))
            if new_names.setdefault(place, name) != name:
                template = "--merge puts the class {member!r} into both {one!r} and {other!r}."
                raise refusal(cases, message(template, member=cases.classes[place], one=new_names[place], other=name))
    for place, name in enumerate(cases.classes):
        if place not in new_names and name in new_names.values():
            template = "--merge {name}: there is a class of that name already. List it too, or choose another name."
            raise refusal(cases, message(template, name=name))
    return [new_names.get(place, name) for place, name in enumerate(cases.classes)]


def _positive(cases: Cases, classes: tuple[str, ...], stated: str | None) -> int | None:
    known = ClassList(classes)
    if stated is None:
        return known.usual_positive()
    place = known.find(stated)
    if len(classes) != 2 or place is None:
        template = "--positive needs to be one of two classes, and after --merge they are {classes}."
        raise refusal(cases, message(template, classes=listed(classes)))
    return place
