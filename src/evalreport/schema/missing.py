"""The questions on roles that no rule could settle. Each offers only flags that can work on this table."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from evalreport.core.errors import Message, message, public
from evalreport.core.options import ReadingOptions
from evalreport.schema.classes import ClassList
from evalreport.schema.label_columns import share_among
from evalreport.schema.lone_column import is_share
from evalreport.schema.models import columns_by_model
from evalreport.schema.questions import choices, which_column
from evalreport.schema.score_choice import ScoreChoice
from evalreport.schema.truth_columns import Outputs
from evalreport.schema.wording import class_named
from evalreport.sources.column import Column
from evalreport.sources.paths import folder_names
from evalreport.sources.table import Table
from evalreport.words import labels


def lacks_header(table: Table) -> bool:
    """Whether the last headers are numbers, as the labels or scores of a first row would be."""
    return all(labels.is_number(column.name) for column in table.columns[-2:])


def no_truth(table: Table, free: Sequence[Column], outputs: Outputs, ids: Column | None) -> Message:
    """Asks for the truth, with the columns that hold the model's labels as examples."""
    if lacks_header(table):
        return public(
            "its first row is data. Add a header row such as y_true,y_pred, or name the truth with --truth COL."
        )
    possible = [column for column in free if column.kind != "fraction" and not column.header.says("prediction")]
    elsewhere = ""
    if ids:
        elsewhere = " Or take it from a second table with --truth-file FILE."
    if ids and folder_names(ids.sample):
        elsewhere = " Or take it from elsewhere with --truth-file FILE or --truth-from-folder."
    return message(
        "no column is clearly the truth among {columns}.\nName it with --truth COL{examples}.{elsewhere}",
        columns=table.listed_columns(),
        examples=_examples("--truth", list(filter(outputs.fit, possible))),
        elsewhere=public(elsewhere),
    )


def _examples(flag: str, columns: Sequence[Column]) -> Message:
    names = [column.name for column in columns if column.name]
    if not names:
        return public("")
    return message(" (such as {choices})", choices=choices(flag, names))


def no_output(table: Table, free: Sequence[Column], truth: Column | None) -> Message:
    """Asks for predictions or scores, with the columns that could be either as examples."""
    predictions = []
    scores = []
    if truth:
        known = set(map(labels.loose, truth.sample_labels))
        predictions = [column for column in free if share_among(column, known) == 1]
        if len(known) == 2:
            scores = [column for column in free if column.kind == "fraction" and is_share(column)]
    return message(
        "no column holds predictions or scores. Name them with --prediction COL{predictions} or "
        "--scores A,B,...{scores}\nThe columns are {columns}.",
        predictions=_examples("--prediction", predictions),
        scores=_examples("--scores", scores),
        columns=table.listed_columns(),
    )


def which_prediction(table: Table, candidates: Sequence[Column], options: ReadingOptions) -> Message:
    """Asks which of several columns holds the predictions."""
    return _or_compare(which_column("--prediction", [column.name for column in candidates]), table, options)


def which_scores(table: Table, choice: ScoreChoice, options: ReadingOptions) -> Message:
    """Asks which of several columns, or sets of columns, holds the scores."""
    sets = [scores.columns for scores in choice.sets] or [(column,) for column in choice.lone]
    names = [columns[0].name for columns in sets]
    return _or_compare(which_column("--scores", names, [_pattern(table, columns) for columns in sets]), table, options)


def _pattern(table: Table, columns: Sequence[Column]) -> str:
    """The shortest value of --scores that gives just these columns."""
    names = [column.name for column in columns]
    start = _shared_start(names)
    end = _shared_start([name[::-1] for name in names])[::-1]
    for glob in (f"{start}*", f"*{end}", f"{start}*{end}"):
        matches = [column for column in table.columns if fnmatchcase(column.name, glob)]
        if len(names) > 1 and matches == list(columns):
            return glob
    return ",".join(names)


def _shared_start(names: Sequence[str]) -> str:
    start = names[0]
    while not all(name.startswith(start) for name in names):
        start = start[:-1]
    return start


def _or_compare(question: Message, table: Table, options: ReadingOptions) -> Message:
    if len(columns_by_model(table, options)) < 2:
        return question
    return message("{question} For several models, run `evalreport compare` on this file.", question=question)


def which_class(truth: Column | None, scores: Sequence[Column], options: ReadingOptions) -> list[Message]:
    """Asks for the positive class, if a lone score that is yet to be chosen will need it."""
    if truth is None or options.positive or len(truth.sample_labels) != 2:
        return []
    classes = ClassList(options.classes or filter(None, truth.sample.labels().texts))
    known = set(map(labels.loose, classes.names))
    name_their_class = bool(scores) and all(class_named(column.header, known) for column in scores)
    if classes.usual_positive() is not None or name_their_class:
        return []
    return [message("one score needs its class named: {choices}.", choices=choices("--positive", classes.names))]
