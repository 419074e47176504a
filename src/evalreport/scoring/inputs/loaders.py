"""A torch Dataset or DataLoader, whose labels come along with its inputs."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sized
from pathlib import PurePath
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset, SequentialSampler, Subset, default_collate

from evalreport.core.errors import EvalReportError, InputError, UsageError
from evalreport.core.files import Source
from evalreport.core.options import Options, ScoringOptions
from evalreport.core.provenance import Note
from evalreport.scoring import tensors
from evalreport.scoring.inputs.columns import wanted_by_the_report
from evalreport.scoring.inputs.data import Batch, ModelData, Roster, batch_size
from evalreport.scoring.inputs.image_steps import (
    IMAGE_OPTIONS,
    IMAGES_AT_A_TIME,
    ImageSteps,
    asks_for_steps,
    image_steps,
    is_stored_turned,
    stacked,
)
from evalreport.scoring.inputs.targets import as_array, could_be_labels, label_texts
from evalreport.scoring.libraries import cause_of
from evalreport.scoring.network import Network
from evalreport.scoring.tensors import Inputs
from evalreport.sources.column import Column, text_column
from evalreport.words.labels import listed

_LABEL_KEYS = ("labels", "label", "y", "target", "targets")
_INPUT_KEYS = ("x", "image", "images", "img", "input", "inputs", "features")

_log = logging.getLogger("evalreport")


class Loaded(ModelData):
    """Batches as `(inputs, labels)` or as dicts, from a loader of the user's or from one that we put on a data set."""

    kind = "a data set or a DataLoader"
    options = (*IMAGE_OPTIONS, "features")
    can_be_text = True

    def __init__(self, name: str, source: Iterable[Any] | Dataset[Any], options: Options) -> None:
        if options.where:
            raise UsageError("--where needs a table or arrays. Filter the data set itself.")
        super().__init__(name, roster=None)
        self._source = source
        self._truth_key = options.truth
        self._id_key = options.id
        self._truth: list[str] = []
        # The values of those entries of a batch that flags name.
        self._entries: dict[str, list[str]] = {named.name: [] for named in wanted_by_the_report(options)}
        if options.id is not None:
            self._entries[options.id] = []

    @property
    def size(self) -> int | None:
        dataset = self._dataset
        return len(dataset) if isinstance(dataset, Sized) else None

    @property
    def _is_dataset(self) -> bool:
        """Whether it gives single cases. Hugging Face's data sets are not torch's, but are indexed alike."""
        source = self._source
        if isinstance(source, list | tuple):
            return bool(source) and _has_one_label(source[0])
        return isinstance(source, Dataset) or hasattr(source, "__getitem__")

    @property
    def _dataset(self) -> Any:
        if self._is_dataset:
            return self._source
        return getattr(self._source, "dataset", None)

    def batches(self, network: Network, options: ScoringOptions) -> Iterator[Batch]:
        collator = _Collator(network, options)
        for batch in self._drawn(network, options, collator):
            inputs, labels = self._split(batch, options.features)
            texts = label_texts(as_array(labels), f"{self.name}: a batch's labels")
            if len(texts) != tensors.case_count(inputs):
                raise InputError(f"{self.name} gives {len(texts)} labels for {tensors.case_count(inputs)} inputs.")
            start = len(self._truth)
            self._truth += texts
            yield Batch(list(range(start, len(self._truth))), inputs)
        if not self._truth:
            raise InputError(f"{self.name} gives no cases.")
        self.notes += collator.notes()
        self._note_count()
        self._roster = self._finished_roster()

    def _drawn(self, network: Network, options: ScoringOptions, collator: _Collator) -> Iterator[Any]:
        loader: Any = self._source
        if self._is_dataset:
            size = batch_size(network, options, IMAGES_AT_A_TIME[network.device.type])
            # With a generator of its own, it leaves the caller's random numbers alone.
            loader = DataLoader(loader, size, collate_fn=collator, generator=torch.Generator())
        elif options.batch_size is not None or collator.wants_preprocessing:
            raise UsageError("A DataLoader makes its own batches. Give its data set to choose their size or steps.")
        try:
            yield from loader
        except EvalReportError:
            raise
        except Exception as error:
            raise InputError(f"{self.name} failed after {len(self._truth):,} cases. {cause_of(error)}") from error

    def _split(self, batch: Any, input_keys: str | None) -> tuple[Inputs, Any]:
        """A batch's inputs, and its labels."""
        if isinstance(batch, Mapping):
            return self._split_by_name(batch, input_keys)
        if not isinstance(batch, list | tuple) or len(batch) < 2:
            raise InputError(
                f"{self.name} must give the labels too: (inputs, labels), or a dict with a 'labels' entry."
            )
        if self._entries or input_keys:
            raise InputError(f"{self.name} gives tuples, which have no names for flags to use. Make each case a dict.")
        place = self._label_place(batch)
        parts = batch[0] if place == 1 else batch[:place]
        return self._as_inputs(parts), batch[place]

    def _label_place(self, batch: Any) -> int:
        """The inputs come before the labels, and a path or an index may follow."""
        if self._truth_key is not None:
            if not self._truth_key.isdecimal() or not 0 < int(self._truth_key) < len(batch):
                raise InputError(f"{self.name} gives tuples, so --truth is a place from 1 to {len(batch) - 1}.")
            return int(self._truth_key)
        if len(batch) == 2:
            return 1
        places = [place for place in range(1, len(batch)) if _looks_like_labels(batch[place])]
        if len(places) != 1:
            raise InputError(f"{self.name} gives {len(batch)} things for each case. Give the label's place: --truth 1.")
        self._truth_key = str(places[0])
        return places[0]

    def _split_by_name(self, batch: Mapping[str, Any], input_keys: str | None) -> tuple[Inputs, Any]:
        label_keys = [key for key in _LABEL_KEYS if key in batch]
        if self._truth_key is None and len(label_keys) != 1:
            raise InputError(f"{self.name} gives {listed(batch)}. Name the one that holds the labels with --truth.")
        label_key = self._truth_key or label_keys[0]
        labels = self._entry(batch, label_key)
        for key, values in self._entries.items():
            values += map(str, as_array(self._entry(batch, key)).tolist())

        if input_keys is not None:
            keys = [key.strip() for key in input_keys.split(",")]
        else:
            others = [key for key in batch if key not in (label_key, *label_keys, *self._entries)]
            keys = [key for key in others if key in _INPUT_KEYS] or [key for key in others if _is_input(batch[key])]
        if len(keys) == 1:
            return self._as_inputs(self._entry(batch, keys[0])), labels
        return self._as_inputs({key: self._entry(batch, key) for key in keys}), labels

    def _entry(self, batch: Mapping[str, Any], key: str) -> Any:
        if key not in batch:
            raise InputError(f"{self.name} gives no {key!r}, but {listed(batch)}.")
        return batch[key]

    def _as_inputs(self, parts: Any) -> Inputs:
        inputs: Inputs = parts
        if isinstance(parts, np.ndarray):
            inputs = torch.tensor(parts)
        elif isinstance(parts, Mapping):
            inputs = dict(parts)
        elif isinstance(parts, list | tuple):
            inputs = tuple(parts)
        given = tensors.tensors_of(inputs)
        if not given or not all(torch.is_tensor(tensor) and tensor.ndim > 0 for tensor in given):
            raise InputError(f"{self.name} must give tensors for the model, with one entry for each case in a batch.")
        return inputs

    def _note_count(self) -> None:
        """`drop_last` or a sampler meant for training changes which cases are judged."""
        given = len(self._truth)
        if self.size in (None, given):
            return
        self.notes.append(Note("loader-count", {"count": given, "total": self.size}))
        _log.warning("The loader gave %s cases, and its data set has %s.", f"{given:,}", f"{self.size:,}")

    def _finished_roster(self) -> Roster:
        ids = self._paths() or [str(place) for place in range(len(self._truth))]
        if self._id_key is not None:
            ids = self._entries[self._id_key]
        carried = [Column(key, text_column(values)) for key, values in self._entries.items()]
        roster = Roster(ids, Column("label", text_column(self._truth)), carried)
        return roster.with_named_classes(_class_names(self._dataset))

    def _paths(self) -> list[str] | None:
        """An ImageFolder's files, from its own folder down, where they were drawn in order."""
        dataset = self._dataset
        is_in_order = self._is_dataset or isinstance(getattr(self._source, "sampler", None), SequentialSampler)
        has_own_batches = getattr(self._source, "batch_size", 1) is None  # from a batch sampler
        if not is_in_order or has_own_batches or not _is_image_folder(dataset):
            return None
        root = PurePath(dataset.root)
        paths = [PurePath(root.name, PurePath(path).relative_to(root)) for path, _ in dataset.samples]
        return [Source.printable_name(path.as_posix()) for path in paths[: len(self._truth)]]


class _Collator:
    """Makes a batch of a data set's cases, and prepares any Pillow images among them."""

    def __init__(self, network: Network, options: ScoringOptions) -> None:
        self.wants_preprocessing = asks_for_steps(options)
        self._network = network
        self._options = options
        self._steps: ImageSteps | None = None
        self._turned = 0

    def __call__(self, cases: list[Any]) -> Any:
        first = cases[0]
        if isinstance(first, Mapping):
            batch: Any = {key: self._collated([case[key] for case in cases]) for key in first}
        elif isinstance(first, list | tuple):
            batch = [self._collated(list(values)) for values in zip(*cases, strict=True)]
        else:
            batch = self._collated(cases)
        if self.wants_preprocessing and self._steps is None:
            raise UsageError("Preprocessing is for a data set that gives Pillow images, and this one gives none.")
        return batch

    def notes(self) -> list[Note]:
        if self._steps is None:
            return [Note("inputs-as-given")]
        return [self._steps.note, self._steps.exif_note(self._turned)]

    def _collated(self, values: list[Any]) -> Any:
        if isinstance(values[0], list) and all(isinstance(value, int | float) for value in values[0]):
            return torch.tensor(values)  # torch would make a list of tensors, one for each place
        if not isinstance(values[0], Image.Image):
            return default_collate(values)
        if self._steps is None:
            self._steps = image_steps(self._network, self._options)
        self._turned += sum(map(is_stored_turned, values))
        pixels = stacked([self._steps.prepare(image) for image in values])
        finish = self._steps.preprocess.finisher(self._network.device)
        return finish(self._network.on_device(pixels))


def _has_one_label(entry: Any) -> bool:
    """Whether an entry of a list is a single case, and not a batch."""
    return isinstance(entry, list | tuple) and len(entry) == 2 and as_array(entry[1]).ndim == 0


def _looks_like_labels(values: Any) -> bool:
    return torch.is_tensor(values) and values.numel() == len(values) and could_be_labels(as_array(values))


def _is_input(values: Any) -> bool:
    """Beside the inputs a case may have a name or an index, which is one value."""
    return torch.is_tensor(values) and values.ndim > 1


def _is_image_folder(dataset: Any) -> bool:
    return any(base.__name__ == "DatasetFolder" for base in type(dataset).__mro__)


def _class_names(dataset: Any) -> list[str]:
    """torchvision's data sets list their classes in the order of their labels' numbers."""
    while isinstance(dataset, Subset):
        dataset = dataset.dataset
    classes = getattr(dataset, "classes", None)
    if not isinstance(classes, list | tuple | np.ndarray) or getattr(dataset, "target_transform", None) is not None:
        return []
    # ImageNet's and Imagenette's give each class as a tuple of synonyms.
    return [str(name[0] if isinstance(name, tuple) else name) for name in classes]
