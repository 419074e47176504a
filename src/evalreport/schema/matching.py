"""From the labels in the cells and the names on the score columns to one list of classes."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from evalreport.core.arrays import Bools, Floats, Ints, top_class
from evalreport.core.errors import InputError, message, nearest, public
from evalreport.core.schema import Evidence, Labelling
from evalreport.schema.agreement import BORNE_OUT
from evalreport.schema.classes import ClassList, is_alphabetical
from evalreport.schema.layout import Values
from evalreport.sources.column import Coded
from evalreport.sources.table import Table
from evalreport.words import labels

Places = dict[str, int]  # each label's class

_FIRST_NUMBERS = (0, 1)  # where a count of classes can start
_NAMES_SEARCHED = 1000  # for the nearest to a mistyped label


def match_classes(values: Values, stated: Sequence[str], invalid: Collection[str] = ()) -> Labelling:
    """The classes are those `stated` by --classes, else those of the score columns, else the labels that occur.

    The predictions that are `invalid` have no say in them.
    """
    if values.predicted is None or not invalid:
        return _matched(values, stated)
    answers = [text for text in values.predicted.texts if text]
    valid = [text for text in answers if text not in invalid]
    if answers and not stated and not values.layout.class_names("score"):
        # Predictions in another coding are a fault of the file, and not of the model.
        is_all_numbers = all(map(labels.is_whole_number, answers))
        if is_all_numbers or not valid:
            has_answer = values.predicted.where(map(bool, values.predicted.texts))
            _as_found(_of_rows(values, has_answer))
    stand_in = None
    if valid:
        stand_in = values.predicted.merged(valid[0] if text in invalid else text for text in values.predicted.texts)
    labelling = _matched(replace(values, predicted=stand_in), stated)
    no_answer = dict.fromkeys(invalid, len(labelling.classes))
    return replace(labelling, predictions={**labelling.predictions, **no_answer})


def _of_rows(values: Values, rows: Bools) -> Values:
    """The labels of some rows."""
    assert values.predicted is not None
    return replace(values, truth=values.truth.subset(rows), predicted=values.predicted.subset(rows), scores=None)


def _matched(values: Values, stated: Sequence[str]) -> Labelling:
    scored = values.layout.class_names("score")
    _refuse_repeats(values.table, stated, scored)
    if stated:
        return _as_stated(values, ClassList(map(labels.spelling, stated)), scored)
    if scored and values.scores is not None:
        return _as_scored(values, scored, values.scores)
    occurring = {labels.key(text) for column in values.label_columns for text in column.texts}
    if occurring in ({"0"}, {"1"}):
        return _as_stated(values, ClassList(["0", "1"]), scored)
    return _as_found(values)


def class_indices(column: Coded, places: Mapping[str, int]) -> Ints:
    """Each row's class."""
    return column.mapped(places[text] for text in column.texts)


def merged_spellings(labelling: Labelling) -> list[str]:
    """The spellings of one class that differ in letter case alone, as `Dog/dog`."""
    spellings: dict[tuple[int, str], set[str]] = {}
    for text, place in [*labelling.truths.items(), *labelling.predictions.items()]:
        if place < len(labelling.classes):
            spellings.setdefault((place, labels.folded(text)), set()).add(labels.key(text))
    return ["/".join(sorted(alike)) for alike in spellings.values() if len(alike) > 1]


def _refuse_repeats(table: Table, stated: Sequence[str], scored: Sequence[str]) -> None:
    if _repeated(stated) or "" in stated:
        raise table.error(public("--classes has a name twice, or an empty one."))
    if _repeated(scored) and len(stated) != len(scored):
        raise table.error(
            message(
                "several score columns are for class {names}. Choose with --scores, or name each with --classes.",
                names=labels.listed(_repeated(scored)),
            )
        )


def _repeated(names: Sequence[str]) -> list[str]:
    return [name for name, count in Counter(map(labels.key, names)).items() if count > 1]


def _by_position(column: Coded, classes: ClassList, firsts: Sequence[int] = _FIRST_NUMBERS) -> dict[int, Places]:
    """The readings of whole-number labels as places, by the number that they count from."""
    readings = {first: classes.by_position(column.texts, first) for first in firsts}
    return {first: places for first, places in readings.items() if places is not None}


def _unknown_label(table: Table, column: Coded, classes: ClassList, fault: str, advice: str) -> InputError:
    row = int(column.where(classes.find(text) is None for text in column.texts).argmax())
    label = column.texts[column.codes[row]]
    return table.error(
        message(
            "the label {label!r} in {row} {fault} ({classes}).{hint}\n{advice}",
            label=label,
            row=public(table.row_name(row)),
            fault=public(fault),
            classes=labels.listed(classes.names),
            hint=nearest(label, classes.names[:_NAMES_SEARCHED]),
            advice=public(advice),
        )
    )


def _as_stated(values: Values, classes: ClassList, scored: Sequence[str]) -> Labelling:
    """Labels are names in the list, or else places in it."""
    numbered = [column for column in values.label_columns if classes.by_name(column.texts) is None]
    # A column that has neither the first class nor the last counts as its neighbour does.
    settled_firsts = []
    for column in numbered:
        firsts = list(_by_position(column, classes))
        if len(firsts) == 1:
            settled_firsts += firsts
    predictions = {}
    truths = _stated_places(values.table, values.truth, classes, settled_firsts)
    if values.predicted:
        predictions = _stated_places(values.table, values.predicted, classes, settled_firsts)
    return Labelling(
        classes=tuple(classes.names),
        truths=truths,
        predictions=predictions,
        evidence=Evidence.STATED,
        score_order=_stated_score_order(values.table, classes, scored),
        is_by_position=bool(numbered),
    )


def _stated_places(table: Table, column: Coded, classes: ClassList, settled_firsts: Sequence[int]) -> Places:
    places = classes.by_name(column.texts)
    if places is not None:
        return places
    readings = _by_position(column, classes)
    advice = "Mend the label, or add it to --classes."
    if len(readings) > 1:
        readings = _by_position(column, classes, settled_firsts)
        advice = "The labels could count from 0 or from 1. Put each number before its name: --classes 1cat,2dog."
    if len(readings) != 1:
        raise _unknown_label(table, column, classes, "is not in --classes", advice)
    return next(iter(readings.values()))


def _stated_score_order(table: Table, classes: ClassList, scored: Sequence[str]) -> tuple[int, ...]:
    """Score columns that name the classes belong to them. Any others are in the stated order."""
    if not scored:
        return ()
    if len(scored) != len(classes):
        raise table.error(
            message(
                "--classes has {stated} names, but there are {scored} score columns: {names}.\n"
                "Choose the columns with --scores.",
                stated=len(classes),
                scored=len(scored),
                names=labels.listed(scored),
            )
        )
    headers = ClassList(scored)
    column_of_class = headers.by_name(classes.names)
    if column_of_class and len(set(column_of_class.values())) == len(classes):
        return tuple(column_of_class.values())
    class_of_column = classes.by_name(scored)
    if class_of_column and len(set(class_of_column.values())) == len(classes):
        return tuple(np.argsort(list(class_of_column.values())).tolist())
    return _in_header_order(headers)


def _in_header_order(headers: ClassList) -> tuple[int, ...]:
    """By the numbers that the headers are or start with, else as they stand."""
    is_numbered = headers.is_indexed or all(map(labels.is_whole_number, headers.names))
    numbers = headers.numbers()
    if is_numbered and numbers:
        return tuple(np.argsort(numbers).tolist())
    return tuple(range(len(headers)))


def _as_scored(values: Values, scored: Sequence[str], scores: Floats) -> Labelling:
    """Labels name the score columns, or else are matched to them by position."""
    classes = ClassList(scored)
    order = _in_header_order(classes)
    if list(order) != sorted(order):
        classes = ClassList(scored[place] for place in order)
    unnamed = [column for column in values.label_columns if classes.by_name(column.texts) is None]
    if not unnamed:
        return Labelling(
            classes=_respelled(classes, values.truth),
            truths=_named(values.truth, classes),
            predictions=_named(values.predicted, classes),
            evidence=Evidence.CLASS_NAMES,
            score_order=order,
            is_ordered=bool(classes.numbers()) or not is_alphabetical(classes.names),
        )
    top = np.argsort(order)[top_class(scores)]
    if all(map(labels.is_whole_number, classes.names)):
        labelling = _numbered_columns(values, classes, order, top)
    else:
        labelling = _numbered_labels(values, classes, order, top)
    if labelling is None:
        advice = (
            "Give the classes in the order of the score columns with --classes, or choose other columns (or none) "
            "with --scores."
        )
        if unnamed[0] is values.predicted:
            advice += " If it is no valid answer, count it as a mistake with --invalid wrong."
        raise _unknown_label(values.table, unnamed[0], classes, "has no score column", advice)
    return labelling


def _named(column: Coded | None, classes: ClassList) -> Places:
    """The classes of a column whose labels are all names; nothing for any other."""
    if column is None:
        return {}
    return classes.by_name(column.texts) or {}


def _numbered_columns(values: Values, numbers: ClassList, order: Sequence[int], top: Ints) -> Labelling | None:
    """Numbered score columns under other labels: the predictions tell which is which."""
    if values.predicted is None or _named(values.predicted, numbers):
        return None
    labelling = _as_found(values)
    if len(labelling.classes) != len(numbers):
        return None
    places = _places_by_votes(class_indices(values.predicted, labelling.predictions), top, len(numbers))
    if places is None:
        return None
    return replace(labelling, score_order=tuple(order[place] for place in places), is_by_position=True)


def _places_by_votes(predicted: Ints, top: Ints, classes: int) -> list[int] | None:
    """For each class, the column that is most often on top where it is predicted."""
    pairs, votes = np.unique(predicted.astype(np.int64) * classes + top, return_counts=True)
    winners = dict(divmod(pair, classes) for pair in pairs[votes.argsort(kind="stable")].tolist())
    spare = set(range(classes)) - set(winners.values())
    if len(spare) > 1 or len(set(winners.values())) < len(winners):
        return None
    never_predicted = min(spare, default=0)
    places = [winners.get(index, never_predicted) for index in range(classes)]
    if (np.array(places)[predicted] == top).mean() < BORNE_OUT:
        return None
    return places


def _numbered_labels(values: Values, classes: ClassList, order: tuple[int, ...], top: Ints) -> Labelling | None:
    """Whole-number labels under named score columns: the predictions bear the order out, or it is alphabetical."""
    predictions = _named(values.predicted, classes)
    firsts: Sequence[int] = _FIRST_NUMBERS
    if values.predicted and not predictions:
        for first, places in _by_position(values.predicted, classes).items():
            if (class_indices(values.predicted, places) == top).mean() >= BORNE_OUT:
                firsts, predictions = [first], places
                break
        else:
            return None
    elif not is_alphabetical(classes.names):
        return None
    truths = _named(values.truth, classes)
    if not truths:
        readings = list(_by_position(values.truth, classes, firsts).values())
        if len(readings) != 1:
            return None
        truths = readings[0]
    return Labelling(
        classes=tuple(classes.names),
        truths=truths,
        predictions=predictions,
        evidence=Evidence.PATTERN,
        score_order=order,
        is_by_position=True,
    )


def _commonest_first(column: Coded | None) -> list[str]:
    if column is None:
        return []
    counts = dict(zip(column.texts, column.counts().tolist(), strict=True))
    return sorted(counts, key=lambda text: (-counts[text], text))


def _respelled(classes: ClassList, truth: Coded) -> tuple[str, ...]:
    """`prob_foreign_body` is the column of `Foreign Body`, and the label is the better name."""
    if classes.is_indexed:
        return tuple(classes.names)
    spellings = {classes.find(text): text for text in reversed(_commonest_first(truth))}
    return tuple(spellings.get(place, name) for place, name in enumerate(classes.names))


def _as_found(values: Values) -> Labelling:
    """Every label that occurs, in natural order. Letter case parts only labels that are both predicted."""
    called = _commonest_first(values.predicted)
    spellings = Counter(key.casefold() for key in set(map(labels.key, called)))
    names: dict[str, str] = {}
    for text in [*_commonest_first(values.truth), *called]:
        identity = labels.key(text)
        if spellings[identity.casefold()] < 2:
            identity = identity.casefold()
        if identity not in names or text in ("0", "1"):  # 1 rather than TRUE, where the file has both
            names[identity] = text
    classes = ClassList(sorted(names.values(), key=lambda name: labels.natural_order(labels.key(name))))
    labelling = Labelling(
        classes=tuple(classes.names),
        truths=_named(values.truth, classes),
        predictions=_named(values.predicted, classes),
        evidence=Evidence.PATTERN,
        is_ordered=bool(classes.numbers()) or all(map(labels.is_number, classes.names)),
    )
    _refuse_mismatch(values, labelling)
    return labelling


def _refuse_mismatch(values: Values, labelling: Labelling) -> None:
    fault = _mismatch(values, labelling)
    if fault is None:
        return

    def listed(places: Mapping[str, int]) -> str:
        return labels.listed(labelling.classes[place] for place in sorted(set(places.values())))

    raise values.table.error(
        message(
            "the truth ({truths}) and the predictions ({predictions}) {fault}.\n"
            "Give the classes in order with --classes: whole numbers are then read as places in that list.",
            truths=listed(labelling.truths),
            predictions=listed(labelling.predictions),
            fault=public(fault),
        )
    )


def _mismatch(values: Values, labelling: Labelling) -> str | None:
    """How the truth and the predictions seem to be coded differently, if they do."""
    if values.predicted is None:
        return None
    true_classes, called_classes = set(labelling.truths.values()), set(labelling.predictions.values())
    if true_classes.isdisjoint(called_classes):
        return "have no label in common"
    keys = [labels.key(name) for name in labelling.classes]
    if called_classes <= true_classes or not all(map(labels.is_whole_number, keys)):
        return None
    numbers = np.array(list(map(int, keys)))
    true_numbers = {int(numbers[place]) for place in true_classes}
    called_numbers = {int(numbers[place]) for place in called_classes}
    if sorted([sorted(true_numbers), sorted(called_numbers)]) == [[-1, 1], [0, 1]]:
        return "spell the negative class differently"
    truth = numbers[class_indices(values.truth, labelling.truths)]
    predicted = numbers[class_indices(values.predicted, labelling.predictions)]
    for shift in (1, -1):
        shifted = {number + shift for number in called_numbers}
        fits_better = shifted <= true_numbers and (predicted + shift == truth).mean() > (predicted == truth).mean()
        if len(shifted) > 1 and (shifted == true_numbers or fits_better):
            return "are offset by one"
    return None
