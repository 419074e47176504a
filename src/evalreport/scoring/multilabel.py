"""`score` for cases with several labels: each output is its own label's score."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from evalreport.core.errors import InputError
from evalreport.core.multilabel import has_label
from evalreport.core.options import Options
from evalreport.core.options.labels import MULTI_LABEL
from evalreport.core.provenance import Note
from evalreport.decoding.multilabel import TagReader
from evalreport.schema.classes import ClassList
from evalreport.schema.multilabel import tags
from evalreport.schema.multilabel.families import Family
from evalreport.scoring.class_order import ClassOrder, output_names
from evalreport.scoring.inputs.data import Roster
from evalreport.scoring.models.model import Model
from evalreport.sources.column import Column
from evalreport.sources.table import Table
from evalreport.words import labels


def has_several_labels(roster: Roster, options: Options) -> bool:
    """Whether the cases are a multi-label task."""
    if options.task is not None:
        return options.task == MULTI_LABEL
    return bool(roster.label_columns) or tags.holds_tags(roster.truth)


def label_order(model: Model, roster: Roster, width: int, told: Sequence[str]) -> tuple[ClassOrder, list[Column]]:
    """The label of each output, and its column of truth. Labels go by their names, or else by their numbers from 0."""
    if width < 2:
        raise InputError(f"{model.name} has one output, and several labels need one each.")
    if 0 < len(told) < width:
        raise InputError(f"--classes names {len(told)} labels, but the model has {width}. List them all, in order.")
    names, source = output_names(model, roster, width, told)
    if len(set(map(labels.loose, names))) < len(names):
        raise InputError("Two of the model's labels have the same name. Give others with --classes.")
    order = ClassOrder(names, np.empty(0, np.intp), None, [Note(f"order-{source}")])
    if not roster.label_columns:
        return order, _columns_of_tags(roster.truth, names, model)
    places = _places(roster.class_names, names, model)
    if sorted(places) != list(range(width)):
        raise InputError(f"The truth has {len(places)} labels, but {model.name} has {width} outputs.")
    return order, [roster.label_columns[places.index(output)] for output in range(width)]


def _places(texts: Sequence[str], names: list[str], model: Model) -> list[int]:
    if not texts:
        return []
    outputs = ClassList(names)
    places = outputs.by_name(texts) or outputs.by_position(texts, first=0)
    if places is None:
        unknown = labels.listed(text for text in texts if outputs.find(text) is None)
        raise InputError(
            f"The labels {unknown} are not among those of {model.name}, {labels.listed(names)}.\n"
            "List the model's labels in order with --classes."
        )
    return [places[text] for text in texts]


def _columns_of_tags(truth: Column, names: list[str], model: Model) -> list[Column]:
    texts = truth.coded().texts
    is_spaced = not any(tags.SPACE in name for name in names)
    separator = tags.separator_of(texts)
    if separator is None and is_spaced:
        separator = tags.SPACE
    reader = TagReader(Table(None, [truth], np.arange(len(truth.cells))), [truth], separator)
    occurring = reader.occurring([truth])
    marks = reader.marks(Family((truth,), None, truth.header), occurring)
    flags = np.zeros((len(names), len(truth.cells)), np.int8)
    for tag, output in enumerate(_places(occurring, names, model)):
        flags[output] |= has_label(marks.present, tag)
    is_blank = marks.gaps.get(truth)
    return [
        Column(name, pa.chunked_array([pa.array(row, mask=is_blank)])) for name, row in zip(names, flags, strict=True)
    ]
