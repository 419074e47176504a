"""One score for each row: a class's own, or the confidence in the prediction. The truth is never consulted."""

from functools import cached_property

from evalreport.core.arrays import Floats, Ints
from evalreport.core.errors import InputError, message, public
from evalreport.core.options import ReadingOptions
from evalreport.core.scales import probabilities
from evalreport.core.schema import Evidence, ScoreReading
from evalreport.schema.agreement import FOLLOWS, area_against
from evalreport.schema.classes import ClassList
from evalreport.schema.layout import Layout
from evalreport.schema.lone_column import could_be_top
from evalreport.schema.questions import choices
from evalreport.schema.score_scale import scale_of_lone_score
from evalreport.schema.wording import class_named
from evalreport.words import labels
from evalreport.words.headers import header


class LoneScore:
    """The evidence on what a lone score measures."""

    def __init__(
        self,
        layout: Layout,
        scores: Floats,
        classes: ClassList,
        predicted: Ints | None,
        positive: int | None,
        options: ReadingOptions,
    ) -> None:
        self._table = layout.table
        self._column = layout.columns("score")[0]
        self._words = header(layout.roles.score_wording)
        self._classes = classes
        self._predicted = predicted
        self._positive = positive
        self._stated_type = options.score_type
        self._is_needed = bool(options.score_type or options.scores or predicted is None)
        self._scale = scale_of_lone_score(layout, scores, options.score_type)
        if self._scale != "raw":
            scores = probabilities(scores, self._scale)
        self._scores = scores[0]

    def reading(self) -> ScoreReading | None:
        """None where the column is better left unused."""
        if self._stated_type == "confidence":
            return self._as_confidence(Evidence.STATED)
        if len(self._classes) == 2:
            return self._among_two()
        return self._among_many()

    @cached_property
    def _named_class(self) -> int | None:
        numbers = [number for number in "01" if self._classes.find(number) is not None]
        name = class_named(self._words, set(map(labels.loose, [*self._classes.names, *numbers])))
        if name is None:
            return None
        return self._classes.find(name)

    @property
    def _could_be_confidence(self) -> bool:
        if self._scale == "raw" or self._stated_type:
            return False
        return could_be_top(float(self._scores.min()), len(self._classes))

    def _among_many(self) -> ScoreReading | None:
        count = len(self._classes)
        if self._scale != "raw" and self._named_class is None and not self._stated_type:
            if not self._could_be_confidence:
                raise self._unclear(f"it falls under 1/{count}, which the top score of {count} classes cannot")
            return self._as_confidence(Evidence.PATTERN)
        if not self._is_needed:
            return None
        raise self._table.error(
            message(
                "one score, {column}, cannot rank {count} classes ({classes}).\n"
                "Give a column for each with --scores, or both of two with --classes.",
                column=self._column.quoted,
                count=count,
                classes=labels.listed(self._classes.names),
            )
        )

    def _among_two(self) -> ScoreReading | None:
        if self._named_class is not None:
            return self._as_score_of(self._named_class, Evidence.CLASS_NAMES)
        rises_with = class_followed(self._scores, self._predicted)
        says_confidence = self._words.says("confidence", "highest") or {"prediction", "score"} <= self._words.meanings
        if says_confidence and self._could_be_confidence:
            return self._as_confidence(Evidence.HEADER)
        if rises_with is not None:
            return self._as_score_of(rises_with, Evidence.PATTERN)
        if self._predicted is not None and not self._stated_type:
            predictions_vary = self._predicted.min() < self._predicted.max()
            if predictions_vary and self._could_be_confidence:
                return self._as_confidence(Evidence.PATTERN)
            if predictions_vary:
                raise self._unclear("it does not follow the predictions, and it is not always 0.5 or more")
            if self._could_be_confidence and self._predicted[0] != self._positive:
                raise self._unclear("every prediction is the same, and it is always 0.5 or more")
        if self._positive is None:
            raise self._table.error(
                message(
                    "{column} is the score of one class, but of which?\nChoose with {choices}.",
                    column=self._column.quoted,
                    choices=choices("--positive", self._classes.names),
                )
            )
        return self._as_score_of(self._positive, Evidence.PATTERN)

    def _as_confidence(self, evidence: Evidence) -> ScoreReading:
        if self._predicted is None:
            advice = "Name one with --prediction COL."
            if len(self._classes) == 2:
                advice += " If it is one class's score, use --score-type probability with --positive CLASS."
            raise self._table.error(
                message(
                    "{column} reads as the confidence in a prediction, but no column holds predictions.\n{advice}",
                    column=self._column.quoted,
                    advice=public(advice),
                )
            )
        return ScoreReading(self._scale, "the prediction", evidence)

    def _as_score_of(self, owner: int, evidence: Evidence) -> ScoreReading:
        return ScoreReading(self._scale, "one class", evidence, owner)

    def _unclear(self, cause: str) -> InputError:
        """Offers only the readings that the table allows."""
        remedies = []
        if self._predicted is not None and self._scale != "raw":
            remedies.append("--score-type confidence if it is the probability of the predicted class")
        if len(self._classes) == 2:
            kind = "raw" if self._scale == "raw" else "probability"
            naming = " with --positive CLASS" if self._positive is None else ""
            remedies.append(f"--score-type {kind}{naming} if it is the positive class's score")
        if self._predicted is None:
            remedies.append("--scores A,B,... for a column for each class, or --prediction COL with --scores none")
        else:
            remedies.append("--scores none to leave it out")
        return self._table.error(
            message(
                "it is not clear what the column {column} measures: {cause}.\nUse {remedies}.",
                column=self._column.quoted,
                cause=public(cause),
                remedies=public(", or ".join(remedies)),
            )
        )


def class_followed(scores: Floats, predicted: Ints | None) -> int | None:
    """Of two classes, the one whose predictions come with the higher scores, if the two all but part."""
    if predicted is None or not (0 in predicted and 1 in predicted):
        return None
    area = area_against(scores[predicted == 0], scores[predicted == 1])
    if area > FOLLOWS:
        return 1
    if area < 1 - FOLLOWS:
        return 0
    return None
