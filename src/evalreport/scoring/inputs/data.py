"""What every kind of data has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from evalreport.core.options import ScoringOptions
from evalreport.core.options.criteria import Criterion
from evalreport.core.provenance import Note
from evalreport.schema.multilabel import tags
from evalreport.scoring.inputs.selection import Selection
from evalreport.scoring.network import Network
from evalreport.scoring.tensors import Inputs
from evalreport.sources.column import Column, text_column
from evalreport.sources.table import Table


@dataclass(frozen=True)
class Roster:
    """The cases, without their inputs."""

    ids: list[str]
    truth: Column
    carried: Sequence[Column] = ()  # into the table of predictions
    notes: Sequence[Note] = ()  # how they were read and filtered
    class_names: Sequence[str] = ()  # in the order in which a training script would have numbered them
    class_source: str = "folders"  # where those came from, which names the report's sentence
    label_columns: Sequence[Column] = ()  # with several labels, the truth of each of `class_names`
    inputs: Sequence[Column] = ()  # a table's texts or features
    selection: Selection | None = None  # where the cases are rows of a table

    def carried_criteria(self) -> tuple[Criterion, ...]:
        """Those that chose the evaluated rows, as far as the table of predictions has their columns."""
        if self.selection is None:
            return ()
        carried = Table(None, list(self.carried), np.arange(len(self.ids)))
        return tuple(criterion for criterion in self.selection.criteria if carried.find(criterion.column))

    def with_named_classes(self, names: Sequence[str]) -> Roster:
        """Where the labels are places in a data set's own list of classes, the same cases labelled by name."""
        coded = self.truth.coded()
        by_number = {str(place): name for place, name in enumerate(names)}
        labelled = [text for text in coded.texts if text and not text.startswith("-")]
        are_distinct = len(set(names)) == len(names)
        if names and are_distinct and tags.holds_tags(self.truth):
            return replace(self, class_names=names, class_source="dataset")
        if not names or not are_distinct or not all(text in by_number for text in labelled):
            return self
        texts = [by_number.get(text, text) for text in coded.texts]
        truth = Column(self.truth.name, text_column([texts[code] for code in coded.codes]))
        return replace(self, truth=truth, class_names=names, class_source="dataset")


class Batch(NamedTuple):
    """Some cases, ready for the model."""

    rows: list[int]  # the places in the roster of those that could be read
    inputs: Inputs | None  # None where none could
    faults: Sequence[str] = ()  # what is wrong with each of the others


class ModelData(ABC):
    """Cases whose inputs are prepared a little ahead of the model, and never all at once."""

    kind: str  # as a message calls this kind of data
    options: tuple[str, ...]  # of those that describe the data, the ones that have a meaning for this kind
    can_be_text = False  # as texts or as their tokens

    def __init__(self, name: str, roster: Roster | None) -> None:
        """`roster` is None where the cases are known only once all their batches have been drawn."""
        self.name = name
        self.notes: list[Note] = []  # how the inputs were prepared, also complete only then
        self._roster = roster

    @property
    def knows_its_cases(self) -> bool:
        """Whether `roster` can be called yet."""
        return self._roster is not None

    @property
    def size(self) -> int | None:
        """The number of cases, if it is known."""
        if self._roster is None:
            return None
        return len(self._roster.ids)

    def roster(self) -> Roster:
        """The cases."""
        assert self._roster is not None
        return self._roster

    @abstractmethod
    def batches(self, network: Network, options: ScoringOptions) -> Iterator[Batch]:
        """Every case once, in any order."""


def batch_size(network: Network, options: ScoringOptions, default: int) -> int:
    """A graph's fixed size, else --batch-size, else the default."""
    return network.model.fixed_batch or options.batch_size or default


def row_ranges(count: int, size: int) -> list[range]:
    """The rows of each batch."""
    return [range(start, min(start + size, count)) for start in range(0, count, size)]
