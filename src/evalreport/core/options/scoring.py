"""How a saved model is run."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalreport.core.options import values
from evalreport.core.options.declaration import OptionSet, option
from evalreport.core.options.values import ValueKind


def _three_numbers(value: object) -> tuple[float, ...]:
    numbers = tuple(map(values.number, values.comma_list(value)))
    if len(numbers) not in (1, 3):
        raise ValueError("it takes one number, or three parted by commas")
    return numbers * (3 // len(numbers))


def _text_or_function(value: object) -> object:
    if callable(value):
        return value
    return values.text(value)


_BY_CHANNEL = ValueKind(_three_numbers)
_STEPS = ValueKind(_text_or_function)


@dataclass(frozen=True, kw_only=True)
class ScoringOptions(OptionSet):
    """The options of `score` alone."""

    predictions: Path | None = option(
        None, values.OUTPUT_TABLE, "TABLE", "Write the predictions to this .xlsx, .csv or .parquet file."
    )
    arch: str | None = option(
        None,
        values.TEXT,
        "ARCH",
        "For bare weights: torchvision:NAME, timm:NAME, file.py:callable or package.module:callable.",
    )
    state_key: str | None = option(
        None, values.TEXT, "KEY", "Which weights to score, where a checkpoint holds several sets."
    )
    output_key: str | None = option(
        None, values.TEXT, "KEY", "Which of the model's outputs holds the class scores: a name, or a place from 0."
    )
    trust_model: bool = option(False, values.SWITCH, "", "Load a model file that can run code of its own.")
    preprocess: str | Callable[[Any], Any] | None = option(
        None, _STEPS, "STEPS", "pretrained, crop:SIZE, crop:SIZE:RESIZE, stretch:SIZE or file.py:callable."
    )
    interpolation: str | None = option(
        None,
        values.one_of("bilinear", "bicubic", "nearest", "lanczos"),
        "KIND",
        "How images are resized: bilinear, bicubic, nearest or lanczos.  [default: bilinear, or the published kind]",
    )
    exif: str | None = option(
        None,
        values.one_of("apply", "ignore"),
        "apply|ignore",
        "Whether photographs are turned upright by their EXIF tag.  [default: as the model's library does]",
    )
    mean: tuple[float, ...] = option(
        (), _BY_CHANNEL, "R,G,B", "Subtracted from pixels in 0 to 1.  [default: ImageNet's]"
    )
    std: tuple[float, ...] = option((), _BY_CHANNEL, "R,G,B", "Divides them.  [default: ImageNet's]")
    features: str | None = option(
        None,
        values.TEXT,
        "A,B,...",
        "A table's feature columns, by name or glob, in the model's order; or the array of inputs.",
    )
    text: str | None = option(None, values.TEXT, "COL", "A table's column of texts, or two columns for pairs: A,B.")
    max_length: int | None = option(
        None, values.COUNT, "N", "Cut texts to this many tokens.  [default: the model's limit]"
    )
    device: str = option(
        "auto",
        values.one_of("auto", "cpu", "cuda", "mps"),
        "auto|cpu|cuda|mps",
        "Where the model runs.  [default: auto]",
    )
    batch_size: int | None = option(None, values.COUNT, "N", "Cases at a time.  [default: suits the device]")
    half: bool = option(False, values.SWITCH, "", "Run the model in half precision.")
