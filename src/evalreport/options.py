"""Every option, declared once. Flags, TOML keys, API keywords and the batch fingerprint all derive from here."""

import difflib
import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from evalreport.errors import UsageError
from evalreport.files import FORMATS, Source

TEMPLATES = next(
    folder
    for folder in (Path(__file__).parent / "templates", Path(__file__).parents[2] / "templates")
    if folder.is_dir()
)
LANGUAGES = sorted(folder.name for folder in (TEMPLATES / "locales").iterdir() if folder.is_dir())

Pairs = tuple[tuple[str, str], ...]


def text(value: object) -> str:
    if isinstance(value, list | tuple | dict):
        raise ValueError("it takes one value")
    return str(value)


def words(value: object) -> str:
    return Source.printable_name(text(value))


def switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("it takes true or false")
    return value


def number(value: Any) -> float:
    if not math.isfinite(parsed := float(value)):
        raise ValueError("it takes a finite number")
    return parsed


def share(value: object) -> float:
    if not 0 < (parsed := number(value)) < 1:
        raise ValueError("it takes a number between 0 and 1, such as 0.95")
    return parsed


def count(value: object) -> int:
    if not str(value).isdecimal() or int(str(value)) < 1:
        raise ValueError("it takes a whole number from 1 up")
    return int(str(value))


def several(value: Any) -> tuple[str, ...]:
    if isinstance(value, str) or not hasattr(value, "__iter__") or getattr(value, "ndim", 1) == 0:
        return (text(value),)
    return tuple(map(text, value))


def comma_list(value: object) -> tuple[str, ...]:
    return tuple(part.strip() for part in value.split(",")) if isinstance(value, str) else several(value)


def pairs(value: object) -> Pairs:
    if isinstance(value, Mapping):
        return tuple((text(key), text(item)) for key, item in value.items())
    parts = [item.partition("=") for item in several(value)]
    if not all(sign for _, sign, _ in parts):
        raise ValueError("it takes NAME=VALUE")
    return tuple((key.strip(), item.strip()) for key, _, item in parts)


def source(value: Source | str | os.PathLike[str]) -> Source:
    return value if isinstance(value, Source) else Source.at(value)


def one_of(*choices: str) -> Callable[[object], str]:
    def parse(value: object) -> str:
        if value not in choices:
            raise ValueError(f"it takes {', '.join(choices)}")
        return str(value)

    return parse


def option(default: Any, parse: Callable[[Any], Any], metavar: str, help: str) -> Any:
    """`parse` turns what a flag, a TOML value or an API keyword gives into the field's type."""
    return field(default=default, metadata={"parse": parse, "metavar": metavar, "help": help})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence that suggests the closest known name, or nothing."""
    matches = difflib.get_close_matches(name, list(known), n=1)
    return f" Did you mean {matches[0]}?" if matches else ""


@dataclass(frozen=True, kw_only=True)
class OptionSet:
    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        parsers = {item.name: item.metadata["parse"] for item in fields(cls)}
        values = {}
        for name, value in given.items():
            if name not in parsers:
                raise UsageError(f"Unknown option {name!r}.{nearest(name, parsers)}")
            if value is not None:
                try:
                    values[name] = parsers[name](value)
                except (TypeError, ValueError) as error:
                    raise UsageError(f"{flag(name)} cannot be {value!r}: {error}.") from error
        return cls(**values)

    def sources(self) -> dict[str, Source]:
        """The options that name further input files."""
        return {name: value for name, value in vars(self).items() if isinstance(value, Source)}


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(OptionSet):
    truth: str | None = option(None, text, "COL", "The column of true labels.")
    prediction: str | None = option(None, text, "COL", "The column of predicted labels.")
    id: str | None = option(None, text, "COL", "The column that names each row.")
    scores: tuple[str, ...] = option(
        (), several, "A,B,...", "The score columns, by name or glob, or none; in compare, once for each model."
    )
    score_type: str | None = option(
        None,
        one_of("probability", "confidence", "logit", "raw"),
        "TYPE",
        "probability, confidence (the probability of the predicted class), logit or raw.",
    )
    classes: tuple[str, ...] = option((), comma_list, "A,B,...", "Class names, in order.")
    positive: str | None = option(None, text, "CLASS", "With two classes, the one to be found.")
    threshold: float | None = option(
        None, number, "T", "A score of T or more means positive, in place of the file's predictions."
    )
    sheet: str | None = option(None, text, "NAME", "The sheet that holds the predictions.")
    encoding: str = option("utf-8", text, "NAME", "The encoding of a text file.  [default: utf-8]")
    truth_file: Source | None = option(None, source, "FILE", "A second table with the truth, joined by id.")
    truth_from_folder: bool = option(False, switch, "", "Take the truth from the folder in each row's path.")
    skip_incomplete: bool = option(False, switch, "", "Leave out, and count, incomplete rows.")
    where: Pairs = option((), pairs, "COL=VALUE", "Keep only the rows that match. Repeatable.")
    by: tuple[str, ...] = option((), several, "COL", "Report on each slice of this column. Repeatable.")
    group: str | None = option(None, text, "COL", "Rows that share this column's value are not independent.")
    ordinal: bool = option(False, switch, "", "The classes are ordered grades: add weighted kappa.")


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions(OptionSet):
    level: float = option(0.95, share, "LEVEL", "The level of every interval.  [default: 0.95]")
    prevalence: float | None = option(None, share, "P", "Also give precision and NPV where this share is positive.")
    require: tuple[str, ...] = option(
        (), several, "EXPR", "A requirement: accuracy>=0.9, accuracy.low>=0.9, recall[*]>=0.8. Repeatable."
    )
    max_drop: tuple[str, ...] = option(
        (), several, "METRIC:MARGIN", "METRIC may be at most MARGIN worse than in the baseline. Repeatable."
    )
    baseline: Source | None = option(None, source, "RESULT.json", "The earlier result for --max-drop.")
    training_log: Source | None = option(None, source, "FILE", "A table by epoch, drawn as training curves.")
    verify: bool = option(False, switch, "", "Recompute every point value with scikit-learn.")


@dataclass(frozen=True, kw_only=True)
class PresentationOptions(OptionSet):
    lang: str | None = option(None, one_of(*LANGUAGES), "|".join(LANGUAGES), "The report's language.  [default: en]")
    title: str | None = option(None, words, "TEXT", "The report's title.")
    model_name: str | None = option(None, words, "TEXT", "The model's name.  [default: the file's]")
    author: str | None = option(None, words, "TEXT", "The author, shown on page 1.")
    note: str | None = option(None, words, "TEXT", "A note, shown on page 1.")
    rename: Pairs = option((), pairs, "OLD=NEW", "Show a class under another name. Repeatable.")
    show_ids: bool = option(False, switch, "", "Name rows by file name too. Folders are never shown.")
    images: Path | None = option(None, Path, "DIR", "The folder of images, for a gallery of mistakes.")


@dataclass(frozen=True, kw_only=True)
class Options(PresentationOptions, EvaluationOptions, ReadingOptions):
    pass


def three_numbers(value: object) -> tuple[float, ...]:
    numbers = tuple(map(number, comma_list(value)))
    if len(numbers) not in (1, 3):
        raise ValueError("it takes one number, or three parted by commas")
    return numbers * (3 // len(numbers))


def seconds(value: object) -> float:
    units = {"s": 1, "m": 60, "h": 3600, "d": 86400}
    if str(value)[-1:] not in units or number(str(value)[:-1]) <= 0:
        raise ValueError("it takes a time with its unit, such as 90m, 26h or 7d")
    return number(str(value)[:-1]) * units[str(value)[-1]]


def formats(value: object) -> tuple[str, ...]:
    names = (name for entry in several(value) for name in comma_list(entry))
    return tuple(dict.fromkeys(map(one_of(*FORMATS), names)))


@dataclass(frozen=True, kw_only=True)
class OutputOptions(OptionSet):
    output: tuple[str, ...] = option(
        (), several, "OUT", "A .pdf, .html, .xlsx or .json file, or - for JSON on standard output. Repeatable."
    )
    figures: Path | None = option(None, Path, "DIR", "Also write each figure there as PDF, SVG and 600-dpi PNG.")


@dataclass(frozen=True, kw_only=True)
class ScoringOptions(OptionSet):
    predictions: Path | None = option(
        None, Path, "TABLE", "Write the predictions to this .xlsx, .csv or .parquet file."
    )
    arch: str | None = option(None, text, "ARCH", "For bare weights: torchvision:NAME, timm:NAME or file.py:callable.")
    trust_model: bool = option(False, switch, "", "Load a model file that can run code of its own.")
    preprocess: str | None = option(
        None, text, "STEPS", "crop:SIZE, crop:SIZE:RESIZE, stretch:SIZE or file.py:callable."
    )
    mean: tuple[float, ...] = option(
        (), three_numbers, "R,G,B", "Subtracted from pixels in 0 to 1.  [default: ImageNet's]"
    )
    std: tuple[float, ...] = option((), three_numbers, "R,G,B", "Divides them.  [default: ImageNet's]")
    features: str | None = option(
        None, text, "A,B,...", "A table's feature columns, by name or glob, in the model's order."
    )
    device: str = option(
        "auto", one_of("auto", "cpu", "cuda", "mps"), "auto|cpu|cuda|mps", "Where the model runs.  [default: auto]"
    )
    batch_size: int | None = option(None, count, "N", "Cases at a time.  [default: suits the device]")
    half: bool = option(False, switch, "", "Run the model in half precision.")


@dataclass(frozen=True, kw_only=True)
class BatchOptions(OptionSet):
    out_dir: Path | None = option(None, Path, "DIR", "The folder for the reports, their index and their history.")
    format: tuple[str, ...] = option(
        ("pdf", "json"), formats, "A,B,...", "Any of pdf, html, xlsx and json.  [default: pdf,json]"
    )
    force: bool = option(False, switch, "", "Evaluate unchanged inputs too.")
    max_age: float | None = option(None, seconds, "TIME", "An input older than this, such as 26h or 7d, is a failure.")
    jobs: int | None = option(None, count, "N", "Local processes.  [default: one for each core]")
    scheduler: str | None = option(None, text, "ADDRESS", "Run on the Dask cluster at this address.")
