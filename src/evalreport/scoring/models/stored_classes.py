"""The class order that a checkpoint, a configuration or a module holds, under any of its usual names and forms."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import ModuleType
from typing import Any

import numpy as np
import torch

# Keys are compared in lower case, without punctuation.
_CLASS = "(?:class|classes|cls|label|labels|category|categories|target)"
_INDEX = "(?:id|ids|idx|index|indices|int|num)"
_INDEX_TO_NAME = re.compile(f"{_INDEX}(?:to|2)(?:{_CLASS}|name)(?:names?|map|mapping|dict)?")
_NAME_TO_INDEX = re.compile(f"{_CLASS}(?:names?)?(?:to|2){_INDEX}(?:map|mapping|dict)?|classindices")
_NAMES = re.compile(f"classes|classlabels|{_CLASS}(?:names|list|order|map|mapping|dict|encoder)")
# These may hold something else, such as each case's label, so they count only as a list of distinct words.
_PERHAPS_NAMES = re.compile("labels|names|categories")
_PLACEHOLDER = re.compile(r"LABEL_\d+")  # what transformers calls a class that nobody named

_DEEPEST = 4  # as in checkpoint["hyper_parameters"]["config"]["data"]["classes"]


@dataclass(frozen=True)
class StoredClasses:
    """The model's own names for its outputs."""

    names: Sequence[str] = ()
    synonyms: Sequence[tuple[str, int]] = ()  # further names, each with its output's place
    is_tentative: bool = False  # under a key such as `names`, so they count only if their number fits
    doubt: str | None = None  # why an order that is there cannot be used
    other_lists: Mapping[str, list[str]] = field(default_factory=dict)  # of words, under keys that say nothing


def stored_classes(saved: Any) -> StoredClasses:
    """Searches a checkpoint or a module, with the settings that it holds."""
    orders: dict[str, list[str]] = {}
    possible_orders: dict[str, list[str]] = {}
    other_lists: dict[str, list[str]] = {}
    unread = []
    for key, value in _entries(saved, _DEEPEST):
        word = re.sub("[^a-z0-9]", "", key.lower())
        if _PERHAPS_NAMES.fullmatch(word):
            names = _names_in(value, word)
            if names and _are_distinct_words(names):
                _add(possible_orders, key, names)
        elif _is_order_key(word) and not _is_unset(value):
            names = _names_in(value, word)
            if names is None:
                unread.append(key)
            elif not all(map(_PLACEHOLDER.fullmatch, names)):
                _add(orders, key, names)
        elif _holds_words(value):
            _add(other_lists, key, _names_in(value, word) or [])
    if unread and not orders:
        return StoredClasses(doubt=f"it holds a class order, {unread[0]!r}, in a form that is not understood")
    return replace(_reconciled(orders or possible_orders), is_tentative=not orders, other_lists=other_lists)


def _names_in(value: Any, key: str) -> list[str] | None:
    """A list, an array or a mapping in either direction as names in order. None if it is not understood."""
    if isinstance(value, str):
        value = _parsed(value)
    value = getattr(value, "classes_", value)  # scikit-learn's LabelEncoder
    if isinstance(value, Mapping):
        return _names_in_mapping(value, key)
    if torch.is_tensor(value):
        value = value.tolist()
    elif hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if not isinstance(value, Sequence) or isinstance(value, str | bytes):
        return None
    return _as_names(list(value))


def _entries(container: Any, depth: int) -> Iterator[tuple[str, Any]]:
    """The container's own entries, and then those of the containers in it."""
    entries = [(key, value) for key, value in _items(container) if isinstance(key, str) and not _is_internal(key)]
    yield from entries
    if depth == 1:
        return
    for _, value in entries:
        is_code = callable(value) or isinstance(value, ModuleType)
        if isinstance(value, torch.nn.Module) or not is_code:
            yield from _entries(value, depth - 1)


def _items(container: Any) -> Iterator[tuple[Any, Any]]:
    if not isinstance(container, Mapping):
        yield from getattr(container, "__dict__", {}).items()
        return
    for key in container:
        try:
            value = container[key]
        except Exception:  # a Hydra setting may refer to one that is gone
            continue
        yield key, value


def _holds_words(value: Any) -> bool:
    """A quick look, so that a long list of numbers is not converted."""
    if isinstance(value, Mapping):
        return any(isinstance(part, str) for part in next(iter(_items(value)), ()))
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], str)
    if torch.is_tensor(value) or isinstance(value, type) or not hasattr(type(value), "__array__"):
        return False
    try:
        return np.asarray(value).dtype.kind in "USO"
    except TypeError, ValueError:  # a record array, which a stand-in cannot rebuild
        return False


def _is_internal(key: str) -> bool:
    return key.startswith("_") and key != "_hparams"  # a LightningModule's hyper-parameters


def _is_order_key(word: str) -> bool:
    return any(pattern.fullmatch(word) for pattern in (_NAMES, _INDEX_TO_NAME, _NAME_TO_INDEX))


def _is_unset(value: Any) -> bool:
    """`classes=10` is a count, and an option that was not given is None or empty."""
    if value is None or isinstance(value, int | np.integer):
        return True
    return isinstance(value, str | Sequence | Mapping) and len(value) == 0


def _add(orders: dict[str, list[str]], key: str, names: list[str]) -> None:
    """One key can occur at several depths."""
    if names in orders.values():
        return
    while key in orders:
        key = f"another {key}"
    orders[key] = names


def _reconciled(orders: dict[str, list[str]]) -> StoredClasses:
    """The first order names the classes. The others must agree with it, and give synonyms."""
    if not orders:
        return StoredClasses()
    first_key, *other_keys = sorted(orders, key=lambda key: not _are_distinct_words(orders[key]))
    names = orders[first_key]
    synonyms = []
    for key in other_keys:
        others = orders[key]
        if len(others) != len(names):
            continue
        if others != names and sorted(others) == sorted(names):
            return StoredClasses(doubt=f"it holds two class orders that differ, {first_key!r} and {key!r}")
        synonyms += [(name, place) for place, name in enumerate(others)]
    return StoredClasses(names, synonyms)


def _are_distinct_words(names: list[str]) -> bool:
    return len(set(names)) == len(names) and not all(map(str.isdecimal, names))


def _parsed(text: str) -> Any:
    """A command line or a safetensors header can hold only text."""
    try:
        return json.loads(text)
    except ValueError:
        parts = [part.strip() for part in text.split(",")]
    is_plain_list = len(parts) > 1 and not set(text) & set("[]{}'\"")
    return parts if is_plain_list else None


def _names_in_mapping(mapping: Mapping[Any, Any], key: str) -> list[str] | None:
    entries = dict(_items(mapping))
    keys, values = list(entries), list(entries.values())
    by_key = _in_order(places=keys, names=values)
    by_value = _in_order(places=values, names=keys)
    if by_key is None or by_value is None or by_key == by_value:
        return by_key or by_value
    # Both sides count from 0, as where folders called 0 to 10 were sorted as text.
    if _INDEX_TO_NAME.fullmatch(key):
        return by_key
    if _NAME_TO_INDEX.fullmatch(key):
        return by_value
    if isinstance(keys[0], str) == isinstance(values[0], str):
        return None
    return by_value if isinstance(keys[0], str) else by_key


def _in_order(places: list[Any], names: list[Any]) -> list[str] | None:
    """The names by their places, if those are the numbers from 0, as numbers or as text."""
    if not all(isinstance(place, str | int | np.integer) for place in places):
        return None
    by_place = dict(zip(map(str, places), names, strict=True))
    return _as_names([by_place.get(str(place)) for place in range(len(names))])


def _as_names(values: list[Any]) -> list[str] | None:
    names = []
    for value in values:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, bytes):
            value = value.decode(errors="replace")
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if not isinstance(value, str | int):
            return None
        names.append(str(value))
    return names
