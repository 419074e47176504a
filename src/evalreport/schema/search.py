"""The state that the rules on roles share."""

from collections.abc import Iterable, Sequence

from evalreport.core.errors import Message
from evalreport.core.options import ReadingOptions
from evalreport.core.schema import Evidence
from evalreport.schema import missing
from evalreport.schema.label_columns import one_reading
from evalreport.schema.layout import RoleSheet
from evalreport.schema.truth_columns import Outputs
from evalreport.schema.wording import ClassColumns
from evalreport.sources.column import Column
from evalreport.sources.limits import MOST_CLASSES
from evalreport.sources.paths import folder_names
from evalreport.sources.table import Table
from evalreport.words import labels


class RoleSearch(RoleSheet):
    """What the rules have settled so far, and the columns that are still free."""

    def __init__(self, table: Table, options: ReadingOptions, features: Sequence[Column]) -> None:
        """`features` are columns that hold no labels, whatever their headers say."""
        super().__init__(table)
        self.options = options
        self.free = [column for column in table.columns if column not in features]
        self._features = list(features)
        self.truth: Column | None = None
        self.one_hot: ClassColumns | None = None
        self.prediction: Column | None = None
        self.identifier: Column | None = None
        self.stated_scores: list[Column] | None = None  # empty for `--scores none`
        self.possible_truths: list[Column] = []
        self.possible_predictions: list[Column] = []
        self.models_predictions: list[Column] = []  # of every model in the table
        self.questions: list[Message] = []  # for the user, on what no rule can settle
        self.is_prediction_in_question = False
        self.are_scores_in_question = False

    @property
    def has_output(self) -> bool:
        """Whether predictions or scores are settled, or asked about already."""
        is_asked = self.is_prediction_in_question or self.are_scores_in_question
        return is_asked or bool(self.layout().columns("prediction", "score"))

    def outputs(self) -> Outputs:
        """What the columns that could be the model's say of its labels."""
        return Outputs([*self.free, *(self.stated_scores or ())], self.prediction)

    @property
    def seeks_truth(self) -> bool:
        """Whether nothing has settled the truth yet."""
        return not (self.truth or self.one_hot or self.options.truth_from_folder)

    def take(self, columns: Iterable[Column | None]) -> None:
        """No later rule may use these."""
        taken = set(columns)
        self.free = [column for column in self.free if column not in taken]
        self._features = [column for column in self._features if column not in taken]

    def numeric_columns(self) -> list[Column]:
        """Those that could be scores. A class may be called `real` or `y`, so the features are among them."""
        columns = sorted([*self.free, *self._features], key=self._places.__getitem__)
        return [column for column in columns if column.kind != "text"]

    def set_truth(self, column: Column, evidence: Evidence) -> None:
        """Settles the truth."""
        self.truth = column
        self.assign("truth", column, evidence)
        self.take([column])

    def set_prediction(self, column: Column | None, evidence: Evidence) -> None:
        """Settles the predictions, or that there are none."""
        self.prediction = column
        self.assign("prediction", column, evidence)
        self.take([column])

    def choose_prediction(self, candidates: Sequence[Column], evidence: Evidence) -> None:
        """Takes the one reading among the candidates, or else asks which is meant."""
        self.set_prediction(one_reading(candidates, self.possible_truths), evidence)
        if candidates and self.prediction is None:
            self.questions.append(missing.which_prediction(self.table, candidates, self.options))
            self.is_prediction_in_question = True
        self.take(candidates)

    def set_scores(self, scores: ClassColumns, evidence: Evidence) -> None:
        """Settles the scores as a column for each class."""
        self.assign_by_class("score", scores.columns, scores.names, evidence)
        self.score_wording = scores.wording.text
        self.take(scores.columns)

    def set_lone_score(self, column: Column, evidence: Evidence) -> None:
        """Settles the scores as one column."""
        self.assign("score", column, evidence)
        self.score_wording = column.header.text
        self.take([column])

    def labels_with(self, columns: Iterable[Column | None]) -> set[str]:
        """The loose form of every label in --classes, in one-hot truth, and in any row of these columns."""
        names = list(self.options.classes)
        if self.one_hot:
            names += self.one_hot.names
        for column in columns:
            if column is not None and column.distinct < 2 * MOST_CLASSES:  # more are refused later
                names += column.coded().texts
        return {labels.loose(name) for name in names if name.strip()}

    def known_labels(self) -> set[str]:
        """The loose form of every label that a score column could be named for."""
        truths = [self.truth] if self.truth else self.possible_truths
        known = self.labels_with([*truths, self.prediction])
        if self.options.truth_from_folder and self.identifier:
            known.update(map(labels.loose, folder_names(self.identifier)))
        return known
