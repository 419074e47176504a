"""An ordered list of classes, and the one way in which labels find their place in it."""

import re
from collections.abc import Iterable, Sequence

from evalreport.words import labels
from evalreport.words.headers import VALUES

_MOST_DIGITS = 9  # a longer number in a name is a code, and no grade


class ClassList:
    """Ordered names, found by any of their spellings. A spelling that two classes share finds neither."""

    def __init__(self, names: Iterable[str], synonyms: Iterable[tuple[str, int]] = ()) -> None:
        """`synonyms` are further names, each with its class's place."""
        self.names = list(names)
        self._parts = list(filter(None, map(labels.number_and_name, self.names)))
        numbers = {number for number, _ in self._parts}
        # Whether each name starts with a number of its own, as in `0cat, 1dog`.
        self.is_indexed = bool(self.names) and len(numbers) == len(self.names)

        own_names = [(name, place) for place, name in enumerate(self.names)]
        spellings = [*own_names, *synonyms]
        if self.is_indexed:
            for place, (number, name) in enumerate(self._parts):
                spellings += [(str(number), place), (name, place)]
        self._by_key = _unambiguous((labels.key(name), place) for name, place in own_names)
        if self.is_indexed:
            # The number wins over a name that reads as another: 1 is `1false`, though `true` is 1 too.
            self._by_key.update((str(number), place) for place, (number, _) in enumerate(self._parts))
        self._by_folded = _unambiguous((labels.folded(name), place) for name, place in spellings)
        self._by_loose = _unambiguous((labels.loose(name), place) for name, place in spellings)

    def __len__(self) -> int:
        return len(self.names)

    def find(self, label: str, loosely: bool = True) -> int | None:
        """The place of the label's class. `loosely` lets `Foreign Body` find `foreign_body`."""
        key = labels.key(label)
        if key in self._by_key:
            return self._by_key[key]
        if key.casefold() in self._by_folded:
            return self._by_folded[key.casefold()]
        if loosely and label:
            return self._by_loose.get(labels.loose(label))
        return None

    def by_name(self, texts: Iterable[str]) -> dict[str, int] | None:
        """Each label's class, if every one names a class."""
        places = {}
        for text in texts:
            place = self.find(text)
            if place is None:
                return None
            places[text] = place
        return places

    def by_position(self, texts: Iterable[str], first: int) -> dict[str, int] | None:
        """Each label's class, if every one is a place in this list when the places count from `first`."""
        places = {}
        for text in texts:
            number = labels.whole_number(labels.key(text))
            if number is None or not 0 <= number - first < len(self):
                return None
            places[text] = number - first
        return places

    def numbers(self) -> list[int] | None:
        """The number in each name, if each has its own."""
        if self.is_indexed:
            runs_of_digits = [[str(number)] for number, _ in self._parts]
        else:
            runs_of_digits = [re.findall(r"(?:^-)?\d+", labels.key(name)) for name in self.names]
        numbers = []
        for runs in runs_of_digits:
            if len(runs) != 1 or len(runs[0]) > _MOST_DIGITS:
                return None
            numbers.append(int(runs[0]))
        if len(set(numbers)) < len(numbers):
            return None
        return numbers

    def usual_positive(self) -> int | None:
        """Of two classes, the one that custom makes positive: true, yes, or 1 against 0 or -1."""
        if len(self) != 2:
            return None
        if self.is_indexed:
            keys = [str(number) for number, _ in self._parts]
        else:
            keys = [labels.folded(name) for name in self.names]
        for place in (0, 1):
            if _is_positive_against(keys[place], keys[1 - place]):
                return place
        return None


def _is_positive_against(label: str, other: str) -> bool:
    if label not in VALUES["positive"]:
        return False
    # `1` against `2`, or `y` against `x`, is just a name.
    is_whole_word = len(label) > 2
    return other in VALUES["negative"] or (is_whole_word and other not in VALUES["positive"])


def _unambiguous(entries: Iterable[tuple[str, int]]) -> dict[str, int]:
    places: dict[str, int] = {}
    shared = set()
    for spelling, place in entries:
        if places.setdefault(spelling, place) != place:
            shared.add(spelling)
    for spelling in shared:
        del places[spelling]
    return places


def is_alphabetical(names: Sequence[str]) -> bool:
    """Whether the names are in the order that sorting gives, with or without regard to case."""
    return list(names) in (sorted(names), sorted(names, key=str.casefold))
