"""Columns whose headers differ in a label's name alone, such as `true_cat, true_dog` or `cat_pred, dog_pred`."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from evalreport.sources.column import Column
from evalreport.words import labels
from evalreport.words.headers import SCORE_WORDS, VALUES, Header, header

_MOST_WORDS_AROUND = 4  # before a name, or after it
_MARKS_AROUND = " _-.:/="
_RENAMED_COPY = re.compile(r"(.+)\.\d")  # pandas reads the second `cat` of a header as `cat.1`
_FLAGS = frozenset({"0", "1", "-1"})
_FLAG_WORDS = dict.fromkeys(VALUES["positive"], "1") | dict.fromkeys(VALUES["negative"] - {"-1", "-"}, "0")

Affixes = tuple[tuple[str, ...], tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class Family:
    """A column for each label or, where `names` is None, columns of tags."""

    columns: tuple[Column, ...]
    names: tuple[str, ...] | None
    wording: Header  # what the headers share

    @cached_property
    def by_label(self) -> Mapping[str, Column]:
        """By the loose form of each name."""
        return {labels.loose(name): column for name, column in zip(self.names or (), self.columns, strict=False)}

    @property
    def is_numbered(self) -> bool:
        """Whether its columns merely count from 0 or 1, as the parts of a vector do."""
        count = len(self.columns)
        return self.names in (tuple(map(str, range(count))), tuple(map(str, range(1, count + 1))))

    @property
    def says_output(self) -> bool:
        return self.wording.says("prediction", *SCORE_WORDS)

    @property
    def holds_scores(self) -> bool:
        """Or else predictions."""
        if self.names is None:
            return False
        return self.wording.says(*SCORE_WORDS) or not all(map(holds_flags, self.columns))

    def only(self, names: Sequence[str]) -> Family:
        """The columns of those of these labels that it has, in their order and their spelling."""
        kept = [name for name in names if labels.loose(name) in self.by_label]
        return replace(self, columns=tuple(self.by_label[labels.loose(name)] for name in kept), names=tuple(kept))


def flag_of(text: str) -> str:
    """`1` for `1.0`, `TRUE` or `yes`, and likewise `0`. Any other cell stays a label."""
    label = labels.folded(text)
    return _FLAG_WORDS.get(label, label)


def holds_flags(column: Column) -> bool:
    """Whether its sample has only 0, 1 and the ways to write an unknown truth."""
    if column.kind == "fraction" or column.is_bulky:
        return False
    return all(flag_of(label) in _FLAGS or labels.may_be_missing(label) for label in column.sample_labels)


def families_of(columns: Sequence[Column]) -> list[Family]:
    """Every way to part two or more of the headers into shared words and a name. A repeated name starts a new one."""
    all_names = {column.name for column in columns}
    members: dict[tuple[Affixes, int], dict[str, Column]] = {}
    wordings: dict[Affixes, str] = {}
    seen: Counter[tuple[Affixes, str]] = Counter()
    for column in columns:
        copy = _RENAMED_COPY.fullmatch(column.name)
        words = header(copy[1]) if copy and copy[1] in all_names else column.header
        for affixes, wording, name in _partings(words):
            members.setdefault((affixes, seen[affixes, name]), {})[name] = column
            seen[affixes, name] += 1
            wordings.setdefault(affixes, wording)
    return [
        Family(tuple(by_name.values()), tuple(by_name), header(wordings[affixes]))
        for (affixes, _), by_name in members.items()
        if len(by_name) > 1
    ]


def _partings(words: Header) -> Iterator[tuple[Affixes, str, str]]:
    count = len(words.words)
    for before in range(min(count, _MOST_WORDS_AROUND + 1)):
        for after in range(min(count - before, _MOST_WORDS_AROUND + 1)):
            start = words.spans[before - 1][1] if before else 0
            end = words.spans[-after][0] if after else len(words.text)
            name = words.text[start:end].rstrip("([").lstrip(")]").strip(_MARKS_AROUND)
            if name[0] + name[-1] in ("()", "[]") and before:
                name = name[1:-1]
            wording = f"{words.text[:start]} {words.text[end:]}"
            yield (words.words[:before], words.words[count - after :]), wording, name
