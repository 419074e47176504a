"""Which rows or columns of one table belong to which model."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalreport.core.options import ReadingOptions
from evalreport.core.schema import STUDY_USES
from evalreport.schema.context import named_columns
from evalreport.schema.everyday import has_everyday_header
from evalreport.schema.id_column import find_id
from evalreport.schema.label_columns import holds_names
from evalreport.schema.lone_column import models_scores
from evalreport.schema.pooling import is_run_column
from evalreport.schema.prediction_columns import prediction_candidates
from evalreport.schema.score_columns import ScoreSets, stated_scores
from evalreport.schema.truth_columns import truth_candidates
from evalreport.sources.column import Column
from evalreport.sources.table import Table
from evalreport.words import labels
from evalreport.words.headers import Header, header, squeezed


@dataclass(frozen=True)
class ModelColumns:
    """One model's outputs among those of several."""

    prediction: Column | None
    scores: Sequence[Column] = ()

    @property
    def columns(self) -> list[Column]:
        return list(filter(None, [self.prediction, *self.scores]))


def model_name_column(table: Table, options: ReadingOptions) -> Column | None:
    """The column that names each row's model, where the models stand one under another."""
    of_study = [column for use, _, name in named_columns(options) if use in STUDY_USES for column in table.find(name)]
    for column in table.columns:
        if column not in of_study and is_run_column(column) and column.kind == "text" and column.distinct > 1:
            return column
    return None


def columns_by_model(table: Table, options: ReadingOptions) -> dict[str, ModelColumns]:
    """The models that stand side by side, by name."""
    truths = truth_candidates(table.columns)
    if options.truth and not options.truth_file:
        truths = [table.column(options.truth, "--truth")]
    names = list(options.classes)
    if truths:
        names += truths[0].coded().texts
    known = set(map(labels.loose, names))

    taken = {*truths, find_id(table, options, truths)}
    for use, _, name in named_columns(options, table):
        if use != "filter":
            taken.update(table.find(name))
    free = [column for column in table.columns if column not in taken]
    predictions = prediction_candidates(free, known)
    numeric = [column for column in free if column.kind != "text" and column not in predictions]
    scored = _score_columns(table, numeric, known, options.scores)
    sure = [column for column in predictions if holds_names(column) or not has_everyday_header(column)]
    if len(sure) > 1 or len(scored) > 1:
        predictions = sure  # beside several models, a 0/1 `decision` is a feature
    elif len(predictions) < 2:
        # Columns named after their models alone.
        texts = [column for column in free if column.kind == "text"]
        predictions = [column for column in texts if set(map(labels.loose, column.sample_labels)) <= known]
    return _paired(predictions, scored, known, with_unscored=not options.scores)


def _score_columns(table: Table, numeric: list[Column], known: set[str], stated: Sequence[str]) -> list[list[Column]]:
    """Each model's."""
    if stated:
        return [table.matching(entry, "--scores") for entry in stated]
    sets = ScoreSets(numeric, known)
    lone = models_scores(numeric, known)
    by_class = sets.named
    if not by_class and len(lone) < 2:
        by_class = sets.patterns()
    if by_class:
        return [list(scores.columns) for scores in by_class]
    return [[column] for column in lone]


def _paired(
    predictions: list[Column], scored: list[list[Column]], known: set[str], with_unscored: bool
) -> dict[str, ModelColumns]:
    """A prediction goes with the scores whose headers have its own words: `svm_pred` with `svm_prob`."""
    unpaired = {squeezed(column.header.rest or column.name): column for column in predictions}
    wordings = [_wording(columns, known) for columns in scored]
    models: dict[str, ModelColumns] = {}
    for columns, wording, name in zip(scored, wordings, _model_names(wordings), strict=True):
        if not name or name in models:
            name = columns[0].name
        models[name] = ModelColumns(unpaired.pop(squeezed(wording.rest), None), columns)
    if with_unscored:
        names = _model_names([column.header for column in predictions])
        for column, name in zip(predictions, names, strict=True):
            if column in unpaired.values():
                models[name or column.name] = ModelColumns(column)
    return models


def _wording(scores: list[Column], known: set[str]) -> Header:
    if len(scores) == 1:
        return scores[0].header
    return stated_scores(scores, known).wording


def _model_names(headers: Sequence[Header]) -> list[str]:
    """Without the role words that all share, `Prob_Decision_Tree` and `Prob_SVM` are `Decision_Tree` and `SVM`."""
    if not headers:
        return []
    shared = set(headers[0].words).intersection(*(words.words for words in headers))
    shared_roles = {word for word in shared if header(word).roles}
    return [words.without(shared_roles) for words in headers]
