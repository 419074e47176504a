"""Arrays in a .npz or .pt file, or in memory: the inputs, the labels, and any others with an entry for each case."""

import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from PIL import Image

from evalreport.core.arrays import Ints
from evalreport.core.errors import EvalReportError, InputError
from evalreport.core.files import Source
from evalreport.core.options import Options, ScoringOptions
from evalreport.core.provenance import Note
from evalreport.schema.context import named_columns
from evalreport.scoring.inputs.columns import carried_columns
from evalreport.scoring.inputs.data import Batch, ModelData, Roster, batch_size, row_ranges
from evalreport.scoring.inputs.features import ROWS_AT_A_TIME
from evalreport.scoring.inputs.image_steps import IMAGE_OPTIONS, IMAGES_AT_A_TIME, asks_for_steps, image_steps, stacked
from evalreport.scoring.inputs.selection import selected
from evalreport.scoring.inputs.targets import as_array, could_be_labels, label_texts
from evalreport.scoring.libraries import cause_of
from evalreport.scoring.models import pickles
from evalreport.scoring.models.stored_classes import stored_classes
from evalreport.scoring.network import Network
from evalreport.sources.column import Column, text_column
from evalreport.sources.table import Table
from evalreport.words.labels import listed

SUFFIXES = (".npz", ".pt", ".pth")

_CHANNEL_COUNTS = (1, 3, 4)  # grey, RGB and RGBA

Named = dict[str, NDArray[Any]]


class Arrays(ModelData):
    """An array whose first dimension counts the cases."""

    kind = "arrays"
    options = ("features", *IMAGE_OPTIONS)
    can_be_text = True

    def __init__(self, name: str, roster: Roster, key: str, inputs: NDArray[Any], places: Ints) -> None:
        """`places` are the cases' places in the array, which --where may have thinned."""
        super().__init__(name, roster)
        self._key = key
        self._inputs = inputs
        self._places = places

    def batches(self, network: Network, options: ScoringOptions) -> Iterator[Batch]:
        self.notes.append(Note("arrays", {"inputs": self._key, "truth": self.roster().truth.name}))
        is_raw_images = self._inputs.dtype == np.uint8 and self._inputs.ndim in (3, 4)
        wants_preprocessing = asks_for_steps(options)
        if not is_raw_images and wants_preprocessing:
            raise InputError(
                f"{self.name}: preprocessing is for images of type uint8, and {self._key!r} has shape "
                f"{self._inputs.shape} and type {self._inputs.dtype}. Without it, the array goes to the model as it is."
            )
        # Pixels from 0 to 255 would run as floats too, and be far from what most models were trained on.
        has_steps = wants_preprocessing or network.model.preprocess is not None
        if is_raw_images and (has_steps or not self._is_taken_as_it_is(network)):
            return self._as_images(network, options)
        return self._as_numbers(network, options)

    def _is_taken_as_it_is(self, network: Network) -> bool:
        return network.accepts(torch.tensor(self._inputs[:2]))

    def _as_images(self, network: Network, options: ScoringOptions) -> Iterator[Batch]:
        steps = image_steps(network, options)
        self.notes.append(steps.note)
        finish = steps.preprocess.finisher(network.device)
        size = batch_size(network, options, IMAGES_AT_A_TIME[network.device.type])
        for rows in row_ranges(len(self._places), size):
            prepared = [steps.prepare(self._image(self._places[row])) for row in rows]
            yield Batch(list(rows), finish(network.on_device(stacked(prepared))))

    def _image(self, place: int) -> Image.Image:
        pixels = self._inputs[place]
        if pixels.ndim == 3 and pixels.shape[-1] not in _CHANNEL_COUNTS:
            pixels = pixels.transpose(1, 2, 0)  # torch puts the channels first
        if pixels.ndim == 3 and pixels.shape[-1] not in _CHANNEL_COUNTS:
            raise InputError(f"{self.name}: {self._key!r} has shape {self._inputs.shape}, which is not one of images.")
        if pixels.ndim == 3 and pixels.shape[-1] == 1:
            pixels = pixels[..., 0]
        return Image.fromarray(pixels)

    def _as_numbers(self, network: Network, options: ScoringOptions) -> Iterator[Batch]:
        # Whole numbers are tokens to a model that takes them, and plain features to any other.
        stays_whole = self._inputs.dtype.kind != "f" and self._is_taken_as_it_is(network)
        default_size = ROWS_AT_A_TIME
        if self._inputs.ndim > 2 or stays_whole:
            default_size = IMAGES_AT_A_TIME[network.device.type]
        for rows in row_ranges(len(self._places), batch_size(network, options, default_size)):
            places = self._places[rows.start : rows.stop]
            values = self._inputs[places].reshape(len(places), *(self._inputs.shape[1:] or (1,)))
            is_finite = np.isfinite(values).reshape(len(places), -1).all(axis=1)
            faults = [f"{self._key}[{place}] holds a value that is not a number" for place in places[~is_finite]]
            inputs = torch.from_numpy(values[is_finite])
            if not stays_whole:
                inputs = inputs.to(network.precision)
            yield Batch(np.array(rows)[is_finite].tolist(), inputs if len(inputs) else None, faults)


def read_array_file(path: Path, scoring: ScoringOptions, options: Options) -> Arrays:
    """Nothing in the file is run, whatever --trust-model says."""
    source = Source.at(path)
    try:
        with source.open() as stream:
            if source.suffix == ".npz":
                with np.load(stream, allow_pickle=False) as archive:
                    saved = dict(archive)
            else:
                saved = pickles.load_safely(path)
    except pickles.NeedsTrustError as error:
        raise InputError(
            f'{source.name} holds more than arrays. Save those alone: torch.save({{"x": x, "y": y}}, path).\n'
            "Or load it in a data.py of your own, and give DATA as data.py:dataset."
        ) from error
    except EvalReportError:
        raise
    except (ValueError, TypeError, OSError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
        advice = "\nSave names as text: y.astype(str)." if "allow_pickle" in str(error) else ""
        raise InputError(f"{source.name} cannot be read as arrays. {cause_of(error)}{advice}") from error
    return read_arrays(saved, source.name, scoring, options)


def read_arrays(saved: Any, name: str, scoring: ScoringOptions, options: Options) -> Arrays:
    """`saved` is a mapping of arrays, a pair of them, or a TensorDataset."""
    arrays = _named_arrays(saved)
    describing = {options.id, *(named.name for named in named_columns(options))} - {options.truth}
    free = {key: array for key, array in arrays.items() if key not in describing}
    inputs_key, truth_key = _chosen_pair(free, name, scoring.features, options.truth)
    inputs = arrays[inputs_key]
    truth = Column(truth_key, text_column(label_texts(arrays[truth_key], f"{name}: {truth_key!r}")))
    others = []
    for key, array in arrays.items():
        if key not in (inputs_key, truth_key) and array.shape == (len(inputs),):
            others.append(_column(key, array))
    table, selection = selected(Table(name, [truth, *others], np.arange(len(inputs))), options)
    truth, *others = table.columns
    ids = list(map(str, table.row_numbers))
    if options.id:
        identifier = table.column(options.id, "--id")
        ids = identifier.strings()
        others = [column for column in others if column is not identifier]
    roster = Roster(ids, truth, carried_columns(table, others, options), table.notes, selection=selection)
    class_names = stored_classes(saved).names
    if len(class_names) == len(inputs):  # they name the cases
        class_names = ()
    return Arrays(name, roster.with_named_classes(class_names), inputs_key, inputs, table.row_numbers)


def _named_arrays(saved: Any) -> Named:
    saved = getattr(saved, "tensors", saved)
    if isinstance(saved, list | tuple):
        keys = ["x", "y"] if len(saved) == 2 else map(str, range(len(saved)))
        saved = dict(zip(keys, saved, strict=True))
    if not isinstance(saved, Mapping):
        return {}
    arrays = {}
    for key, value in saved.items():
        try:
            array = as_array(value)
        except ValueError:  # a ragged list
            continue
        if array.ndim > 0 and len(array) > 0:
            arrays[str(key)] = array
    return arrays


def _chosen_pair(arrays: Named, name: str, told_inputs: str | None, told_truth: str | None) -> tuple[str, str]:
    """The keys of the inputs and the labels: as told, or `x` and `y`, or the only two that fit."""
    input_keys = _candidates(arrays, name, told_inputs, "--features", "x")
    truth_keys = _candidates(arrays, name, told_truth, "--truth", "y")
    if len(input_keys) > 1:
        input_keys = [key for key in input_keys if arrays[key].ndim > 1]
    if len(truth_keys) > 1:
        truth_keys = [key for key in truth_keys if could_be_labels(arrays[key])]
    pairs = []
    for inputs_key in input_keys:
        for truth_key in truth_keys:
            inputs = arrays[inputs_key]
            if inputs_key != truth_key and inputs.dtype.kind in "biuf" and len(inputs) == len(arrays[truth_key]):
                pairs.append((inputs_key, truth_key))
    if len(pairs) == 1:
        return pairs[0]
    if not arrays or any(key.endswith(".weight") for key in arrays):
        raise InputError(f"{name} holds no arrays of cases. MODEL comes first, and then DATA.")
    shapes = ", ".join(f"{key} {array.shape}" for key, array in arrays.items())
    if not pairs:
        raise InputError(f"{name} needs an array of numbers and one of labels, of the same length. It holds {shapes}.")
    inputs_key, truth_key = max(pairs, key=lambda pair: sum("test" in key.lower() for key in pair))
    raise InputError(
        f"{name} holds {shapes}, and it is not clear which two are meant.\n"
        f"Name the inputs and the labels, as in: --features {inputs_key} --truth {truth_key}"
    )


def _candidates(arrays: Named, name: str, told: str | None, flag: str, usual: str) -> list[str]:
    if told is None:
        return [key for key in arrays if key.lower() == usual] or list(arrays)
    if told not in arrays:
        raise InputError(f"{name}: {flag} names no array: {told!r}. The arrays are {listed(arrays)}.")
    return [told]


def _column(name: str, array: NDArray[Any]) -> Column:
    if array.dtype.kind == "f":
        return Column(name, pa.chunked_array([array.astype(float)]))
    return Column(name, text_column(label_texts(array, name)))
