"""Which column is the truth, the prediction, the id and the scores, from the words above and the values beneath."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalreport.errors import InputError
from evalreport.options import ReadingOptions
from evalreport.reading import labels
from evalreport.reading.paths import folder_names
from evalreport.reading.score_columns import Block, adds_up, blocks, class_named, loose, named_block, one_hot_block
from evalreport.reading.table import Column, Table
from evalreport.reading.words import SCORE_WORDS, VALUES, header, squeezed

_FILE_NAME = re.compile(r".*(?:[/\\].*|\.[A-Za-z][A-Za-z0-9]{1,4})")
_COMPARE = "For several models, run `evalreport compare` on this file."


@dataclass(frozen=True)
class Roles:
    truth: Column | Block | None  # a block where it is one-hot; None where it comes from the folders
    prediction: Column | None
    id: Column | None = None
    scores: Block | None = None
    lone_score: Column | None = None
    doubtful: Column | None = None  # a bare `label` beside a named truth: harmless only if it is the top score

    @property
    def truth_columns(self) -> tuple[Column, ...]:
        return self.truth.columns if isinstance(self.truth, Block) else (self.truth,) if self.truth else ()

    @property
    def score_columns(self) -> tuple[Column, ...]:
        return self.scores.columns if self.scores else (self.lone_score,) if self.lone_score else ()

    @cached_property
    def columns(self) -> set[Column]:
        return {column for column in (*self.truth_columns, self.prediction, self.id, *self.score_columns) if column}


def find_roles(table: Table, options: ReadingOptions) -> Roles:
    if len(options.scores) > 1 and any(len(table.matching(entry, "--scores")) > 1 for entry in options.scores):
        raise table.error(f"--scores is given more than once. {_COMPARE}")
    without_scores = options.scores == ("none",) and not table.find("none")
    given_scores = [
        column for entry in options.scores if not without_scores for column in table.matching(entry, "--scores")
    ]
    truth: Column | Block | None = table.column(options.truth, "--truth") if options.truth else None
    prediction = table.column(options.prediction, "--prediction") if options.prediction else None
    if truth and truth is prediction:
        raise table.error("--truth and --prediction name the same column.")
    identifier = find_id(table, options, [truth, prediction])
    reserved = {truth, prediction, identifier, *given_scores, *_filters_and_groups(table, options)}
    free = _without_lower_ranks([column for column in table.columns if column not in reserved])

    truths = [] if truth or options.truth_from_folder else truth_candidates(free)
    if not truth and not options.truth_from_folder and (truth := one_hot_block(free)):
        truths = [column for column in truths if column.header.is_plain and column.header.says("truth")]
        free = [column for column in free if column not in truth.columns]
        truth = None if truths else truth
    known = _labels_of([truth, *truths], options)
    predictions = (
        [prediction]
        if prediction
        else prediction_candidates(free, known, [truth] if isinstance(truth, Column) else truths)
    )
    if not truth and not options.truth_from_folder:
        truths = truths or _truth_by_prediction(free, predictions)
        truth = _one(table, truths, predictions, "--truth", "")
        if truth is None:
            raise _no_truth(table)
    prediction = _one(table, predictions, [truth] if isinstance(truth, Column) else [], "--prediction", _COMPARE)

    free = [column for column in free if column is not truth and column not in predictions]
    bare = [column for column in free if _is_bare_label(column) and _is_another_labelling(column, truth)]
    told_truth = bool(options.truth or options.truth_from_folder or options.truth_file)
    if not prediction and bare and (options.truth_from_folder or options.truth_file or _is_pycaret(bare, free)):
        prediction, bare = _one(table, bare, [], "--prediction", ""), []
    if prediction and bare and not told_truth and isinstance(truth, Column):
        raise _several(table, [truth, *bare], "--truth", "")

    known = _labels_of([truth, prediction], options)
    if options.truth_from_folder:
        known |= set(map(loose, folder_names(require_id(table, identifier, "--truth-from-folder"))))
    numeric = [column for column in free if column.kind != "text" and column is not prediction and column not in bare]
    scores, lone = (None, None) if without_scores else _scores(table, given_scores, numeric, known, prediction)
    if not (prediction or scores or lone):
        raise table.error(
            "no column holds predictions or scores. Name them with --prediction COL or --scores A,B,...\n"
            f"The columns are {labels.listed((column.name for column in table.columns), 12)}."
        )
    doubtful = bare[0] if bare and not prediction and not told_truth else None
    return Roles(truth, prediction, identifier, scores, lone, doubtful)


def _filters_and_groups(table: Table, options: ReadingOptions) -> list[Column]:
    named = [*((name, "--where") for name, _ in options.where), (options.group, "--group")]
    columns = (table.column(name, flag) for name, flag in named if name)
    return [column for column in columns if not column.header.roles - {"id"}]


def find_id(table: Table, options: ReadingOptions, taken: Sequence[object] = ()) -> Column | None:
    if options.id:
        return table.column(options.id, "--id")

    def merit(column: Column) -> int:
        words = column.header
        if column in taken or words.roles - {"id"} or column.kind in ("fraction", "empty"):
            return 0
        cells = column.sample.strings() if column.is_text and column.kind == "text" else []
        if (
            cells
            and sum(bool(_FILE_NAME.fullmatch(cell.strip())) for cell in cells) > len(cells) / 2 < len(set(cells)) * 10
        ):
            return 5 if words.says("id") else 3
        if words.says("id") and words.is_plain:
            return 4
        # `patient_id` and a bare index name rows only where they never repeat.
        if words.says("id") or words.words in (("name",), ("index",), ("idx",), ("unnamed", "0")) or not words.text:
            return (2 if words.says("id") else 1) if column.distinct == table.rows else 0
        return 0

    best = max(table.columns, key=merit, default=None)
    return best if best and merit(best) else None


def find_truth(table: Table, options: ReadingOptions) -> Column:
    """In a table that has no predictions yet."""
    truth = (
        table.column(options.truth, "--truth")
        if options.truth
        else _one(table, truth_candidates(table.columns), [], "--truth", "")
    )
    if truth is None:
        raise table.error(
            "name the column of true labels with --truth. The columns are "
            f"{labels.listed((column.name for column in table.columns), 12)}."
        )
    return truth


def require_id(table: Table, identifier: Column | None, purpose: str) -> Column:
    if identifier is None:
        raise table.error(f"{purpose} needs a column of ids or paths, and none was found. Name it with --id COL.")
    return identifier


def truth_candidates(columns: Sequence[Column]) -> list[Column]:
    """The columns with the best claim: `y_true` over `label`, and `label` over `actual_weight`."""

    def claim(column: Column) -> int:
        words = column.header
        if words.says(*SCORE_WORDS, "prediction", "verdict", "highest") or not words.says("truth", "label"):
            return 0
        if words.is_plain:
            is_names = words.says("id") and words.words[-1] != "id"  # target_image, not class_id
            return 0 if is_names else (5 if words.says("truth") else 3) - (column.kind == "fraction")
        return 0 if column.kind == "fraction" or words.says("id") else 1 + words.says("truth")

    claims = {column: claim(column) for column in columns}
    best = max(claims.values(), default=0)
    found = [column for column, value in claims.items() if value == best > 0]
    # `ticket_class` is as likely a feature, wherever another column could be the labels.
    rivals = (
        column for column in columns if column not in found and not column.header.roles and column.kind != "fraction"
    )
    return (
        []
        if best == 1
        and any(len(column.sample_labels) == 2 or column.sample_labels & found[0].sample_labels for column in rivals)
        else found
    )


def prediction_candidates(columns: Sequence[Column], known: set[str], truths: Sequence[Column] = ()) -> list[Column]:
    grades = {name for truth in truths for name in truth.sample_labels}  # such as 0, 0.5 and 1

    def is_prediction(column: Column) -> bool:
        words = column.header
        if column in truths or words.says("verdict") or (words.says("probability", "confidence", "logit", "score")):
            return False
        if not (words.says("prediction") or (words.says("highest") and (words.says("label") or words.rest == "1"))):
            return False
        if column.kind == "fraction" and not column.sample_labels <= grades:
            return False
        return words.is_plain or column.kind == "text" or not class_named(column, known)

    found = [column for column in columns if is_prediction(column)]
    sharing = [column for column in found if column.header.is_plain or set(map(loose, column.sample_labels)) & known]
    return sharing or found


def _labels_of(sources: Sequence[Column | Block | None], options: ReadingOptions) -> set[str]:
    names = list(options.classes)
    for source in sources:
        if isinstance(source, Block):
            names += source.names
        elif source is not None:
            names += source.coded().texts if source.distinct < 100_000 else []
    return {loose(name) for name in names if name.strip()}


def _without_lower_ranks(columns: list[Column]) -> list[Column]:
    """Of a top-k listing (`top1_label, top1_prob, top2_label, ...` or `label_0, prob_0, ...`), only the first pair."""
    ranks = {column: column.header.rest for column in columns if column.header.rest.isdecimal()}
    scored = {rank for column, rank in ranks.items() if column.header.says(*SCORE_WORDS) and column.kind == "fraction"}
    named = {
        rank: column for column, rank in ranks.items() if column.kind != "fraction" and not column.header.says("truth")
    }
    is_listing = (
        len(scored) > 1 and scored <= named.keys() and any(not c.sample_labels <= {"0", "1"} for c in named.values())
    )
    listed = [column for column in ranks if is_listing or column.header.says("highest")]
    first = min((int(ranks[column]) for column in listed), default=0)
    for column in (column for column in listed if int(ranks[column]) == first):
        column.header = header("confidence" if column.header.says(*SCORE_WORDS) else "prediction")
    return [column for column in columns if column not in listed or int(ranks[column]) == first]


def _truth_by_prediction(columns: Sequence[Column], predictions: Sequence[Column]) -> list[Column]:
    """`Species` beside `Prediction (Species)`, or else the column that holds the same class names."""
    others = [column for column in columns if column not in predictions]
    subjects = {squeezed(column.header.rest) for column in predictions} - {""}
    if named := [column for column in others if squeezed(column.name) in subjects]:
        return named
    # Any feature could hold the same numbers, or yes and no.
    names = {name for column in predictions if column.kind == "text" for name in column.sample_labels}
    names -= VALUES["positive"] | VALUES["negative"]
    return [column for column in others if column.kind == "text" and len(column.sample_labels & names) > len(names) / 2]


def _one(
    table: Table, candidates: Sequence[Column], partners: Sequence[Column], flag: str, advice: str
) -> Column | None:
    """Candidates that say the same in other words are one reading. The best shares its labels with its partner."""
    if any(not same_labelling(candidates[0], other) for other in candidates[1:]):
        raise _several(table, candidates, flag, advice)
    shared = {name for partner in partners for name in partner.sample_labels}
    return max(
        candidates, key=lambda column: (bool(column.sample_labels & shared), column.kind == "text"), default=None
    )


def same_labelling(first: Column, second: Column) -> bool:
    """Equal labels, or names beside their codes."""
    one, other = (column.coded() for column in (first, second))
    one, other = (coded.merged(labels.key(text).casefold() for text in coded.texts) for coded in (one, other))
    return np.array_equal(one.codes, other.codes) and (
        one.texts == other.texts or not set(one.texts) & set(other.texts) - {""}
    )


def _is_bare_label(column: Column) -> bool:
    words = column.header
    return (
        words.is_plain
        and words.roles <= {"label"}
        and (words.says("label") or words.words == ("index",))
        and column.kind != "fraction"
    )


def _is_another_labelling(column: Column, truth: Column | Block | None) -> bool:
    if not isinstance(truth, Column):
        return truth is None
    return (
        column.header.says("label")
        and bool(column.sample_labels & truth.sample_labels)
        and not same_labelling(column, truth)
    )


def _is_pycaret(bare: Sequence[Column], columns: Sequence[Column]) -> bool:
    """PyCaret 2 calls its prediction `Label`, and puts `Score` after it."""
    return [column.name for column in bare] == ["Label"] and any(column.name.startswith("Score") for column in columns)


def _scores(
    table: Table, given: list[Column], numeric: list[Column], known: set[str], prediction: Column | None
) -> tuple[Block | None, Column | None]:
    if given:
        return (named_block(given, known), None) if len(given) > 1 else (None, given[0])
    if found := blocks(numeric, known, prediction):
        # Logits beside their own softmax are one model.
        tops = [block.sample().argmax(axis=0) for block in found]
        if (
            len(found) > 2
            or any((top != tops[0]).mean() > 0.01 for top in tops)
            or sum(adds_up(b.sample()) for b in found) > 1
        ):
            raise _several(table, [block.columns[0] for block in found], "--scores", _COMPARE)
        return max(found, key=lambda block: adds_up(block.sample())), None
    lone = lone_score_candidates(numeric, known)
    if len(lone) > 1 and not all(_same_ranking(lone[0], other) for other in lone[1:]):
        raise _several(table, lone, "--scores", _COMPARE)
    return None, max(lone, key=lambda column: column.header.says("probability"), default=None)


def lone_score_candidates(columns: Sequence[Column], known: set[str]) -> list[Column]:
    is_numbered = sum(column.name.isdecimal() for column in columns) > 1  # features, or they would be a block

    def claim(column: Column) -> int:
        words = column.header
        is_score = words.says(*SCORE_WORDS) or (words.says("prediction") and column.kind == "fraction")
        if (is_score or (column.kind == "fraction" and len(known) <= 2 and not is_numbered)) and class_named(
            column, known
        ):
            return 4
        if not is_score or words.says("truth", "verdict") or (column.kind == "empty" and not column.uncalculated):
            return 0
        return 3 if words.is_plain else 1 + words.says("probability", "confidence", "logit", "prediction")

    claims = {column: claim(column) for column in columns}
    best = max(claims.values(), default=0)
    return [column for column, value in claims.items() if value == best > 0]


def _same_ranking(first: Column, second: Column) -> bool:
    steps = np.diff(second.sample_numbers[np.lexsort([second.sample_numbers, first.sample_numbers])])
    return not (steps < 0).any()


def _several(table: Table, candidates: Sequence[Column], flag: str, advice: str) -> InputError:
    what = {"--truth": "the truth", "--prediction": "the predictions", "--scores": "the scores"}[flag]
    names = labels.listed(column.name for column in candidates)
    return table.error(f"more than one column could hold {what}: {names}.\nChoose with {flag}. {advice}".rstrip())


def _no_truth(table: Table) -> InputError:
    if all(labels.is_fraction(column.name) or column.name.isdecimal() for column in table.columns[-2:]):
        return table.error(
            "its first row is data. Add a header row such as y_true,y_pred, or name the truth with --truth COL."
        )
    return table.error(
        f"no column is clearly the truth among {labels.listed((column.name for column in table.columns), 12)}.\n"
        "Name it with --truth COL, or take it from elsewhere with --truth-file FILE or --truth-from-folder."
    )
