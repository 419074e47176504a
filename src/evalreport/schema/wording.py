"""Finding the names of classes in headers: `cat` in `prob_cat`, `P (Species=cat)` or `cat Probability`."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.core.arrays import Floats
from evalreport.sources.column import Column
from evalreport.words import labels
from evalreport.words.headers import SCORE_WORDS, VALUES, Header, header

Affix = tuple[str, str]  # what stands before and after a class's name

_PARTING = " _-.:=|/"
_JOINING = ("_", " ", ".")
_LONGEST_AFFIX = 6  # words


@dataclass(frozen=True)
class ClassColumns:
    """A column for each class, with a shared wording around the classes' names."""

    columns: tuple[Column, ...]
    names: tuple[str, ...]
    wording: Header

    @classmethod
    def of(cls, members: dict[Column, str], wording: str) -> ClassColumns:
        """From each column's class name."""
        return cls(tuple(members), tuple(map(labels.spelling, members.values())), header(wording))

    def sample(self) -> Floats:
        return sample_matrix(self.columns)


def sample_matrix(columns: Sequence[Column]) -> Floats:
    """The samples' numbers, with a row for each column."""
    return np.array([column.sample_numbers for column in columns])


def readings(name: str) -> Iterator[tuple[Affix, str]]:
    """Each way to read a header as prefix, class and suffix, the longest class first."""
    yield ("", ""), name
    words = header(name)
    text = words.text
    starts = {0}
    starts.update(start for start, _ in words.spans[1:_LONGEST_AFFIX])
    starts.update(len(text) - len(text[end:].lstrip(" _:=(")) for _, end in words.spans[:_LONGEST_AFFIX])
    ends = {len(text), len(text.rstrip(")]"))}
    ends.update(end for _, end in words.spans[-_LONGEST_AFFIX:])
    # A class's name may start or end with a mark of its own, as in `prob__other` and `HER2-_score`.
    starts.update(end + 1 for _, end in words.spans[:_LONGEST_AFFIX] if text[end : end + 1] in _JOINING)
    ends.update(start - 1 for start, _ in words.spans[-_LONGEST_AFFIX:] if text[start - 1 : start] in _JOINING)
    spans = [(start, end) for start, end in itertools.product(starts, ends) if 0 < end - start < len(text)]
    for start, end in sorted(spans, key=lambda span: (span[0] - span[1], span)):
        before, middle, after = text[:start], text[start:end], text[end:]
        if not _is_a_count(before, middle):
            yield (before.casefold(), after.casefold()), middle


def _is_a_count(before: str, name: str) -> bool:
    """The 1 of `prob_model1` counts models, not classes."""
    return name.isdecimal() and not VALUES["counted"].isdisjoint(header(before).words[-1:])


def class_named(words: Header, known: set[str]) -> str | None:
    """The label that a lone score's header names, as `prob_benign` does. `known` are the labels, loosely."""
    for (before, after), name in readings(words.text):
        if labels.loose(name) not in known:
            continue
        wording = header(f"{before} {after}")
        if not wording.words:
            return name
        if not wording.is_plain or wording.says("highest"):
            continue
        # `true` in `true_prob` or `p` in `p_max` is a role, unless the header has another word for that.
        if not header(name).is_plain or wording.says(*SCORE_WORDS):
            return name
    return None


def by_common_wording(columns: Sequence[Column]) -> ClassColumns:
    """Takes from the headers whatever they all start or end with, if it says that they are scores or truth."""
    headers = [column.header for column in columns]
    spare_words = min(len(words.words) for words in headers) - 1  # each keeps one for its class
    leading = _shared_words([words.words for words in headers], spare_words)
    trailing = _shared_words([words.words[::-1] for words in headers], spare_words - leading)
    names = {}
    wording = ""
    for column, words in zip(columns, headers, strict=True):
        start, end = 0, len(words.text)
        if leading:
            start = words.spans[leading - 1][1]
        if trailing:
            end = words.spans[-trailing][0]
        names[column] = _trimmed(words.text[start:end])
        wording = f"{words.text[:start]} {words.text[end:]}"
    if header(wording).roles or all(name.isdecimal() for name in names.values()):
        return ClassColumns.of(names, wording)
    return ClassColumns.of({column: column.name for column in columns}, "")


def _shared_words(headers: list[tuple[str, ...]], most: int) -> int:
    """How many words they all start with."""
    shared = 0
    while shared < most and len({words[shared] for words in headers}) == 1:
        shared += 1
    return shared


def _trimmed(name: str) -> str:
    """Without the marks and brackets that parted it from the wording."""
    name = name.strip(_PARTING)
    is_bracketed = name.count("(") != name.count(")") or name.startswith(("(", "["))
    if is_bracketed:
        return name.strip("()[]")
    return name


def is_about_truth(wording: Header) -> bool:
    """Whether columns so worded are one-hot truth, as `true_cat` is. `class_0` is as likely a score."""
    if wording.says(*SCORE_WORDS, "prediction") or wording.words[:1] == ("class",):
        return False
    return wording.says("truth", "label")


def one_hot_truth(columns: Sequence[Column]) -> ClassColumns | None:
    """Truth as a column of 0 and 1 for each class: `true_cat`, `true_dog`."""
    flags = [column for column in columns if is_about_truth(column.header) and column.sample_labels <= {"0", "1"}]
    sharing: dict[tuple[int, str], list[Column]] = {}
    for column in flags:
        for end in (0, -1):
            sharing.setdefault((end, column.header.words[end]), []).append(column)
    sets = []
    for members in sharing.values():
        # A class can have a role word for its name, as in `true_real, true_fake`, but `y_true` beside `y_0` is none.
        named = [column for column in members if column.header.rest]
        if len(named) == 1 and len(members) == 2 and _are_opposite(*members):
            named = members
        if len(named) > 1:
            sets.append(by_common_wording(named))

    def merit(one_hot: ClassColumns) -> tuple[bool, bool]:
        return one_hot.wording.says_outright("truth"), one_hot.wording.says_outright("label")

    return max((one_hot for one_hot in sets if is_about_truth(one_hot.wording)), key=merit, default=None)


def _are_opposite(first: Column, second: Column) -> bool:
    return bool((first.sample_numbers + second.sample_numbers == 1).all())
