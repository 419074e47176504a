"""How a result reaches the writers without importing them: the package's root says where they are."""

import os
from collections.abc import Callable, Iterable
from typing import Any, Protocol

lazy import pandas as pd
lazy from matplotlib.figure import Figure

PathLike = str | os.PathLike[str]


class Publisher(Protocol):
    """What a result's own methods need of the writers."""

    def save(self, document: Any, paths: Iterable[PathLike], figures: PathLike | None) -> None: ...

    def render(self, document: Any, format_name: str) -> bytes: ...

    def to_frame(self, document: Any) -> pd.DataFrame: ...

    def to_dict(self, document: Any) -> dict[str, float]: ...

    def figure(self, document: Any, name: str, width: float | None) -> Figure: ...

    def summary(self, document: Any) -> str: ...

    def notebook_html(self, document: Any) -> str: ...


_load_publisher: Callable[[], Publisher]


def register(load: Callable[[], Publisher]) -> None:
    """`load` is called when a result is first saved or shown."""
    global _load_publisher
    _load_publisher = load


def publisher() -> Publisher:
    """The writers that were registered."""
    return _load_publisher()
