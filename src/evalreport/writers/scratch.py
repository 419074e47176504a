"""The folder for temporary files, in which XlsxWriter builds its sheets and WeasyPrint keeps its fonts."""

from collections.abc import Iterator
from contextlib import contextmanager

from evalreport.core.errors import OutputError, public


@contextmanager
def explaining_scratch_errors(*others: type[Exception]) -> Iterator[None]:
    """Turns an OSError, or one of the `others` that a library raises in its place, into an OutputError."""
    explained: tuple[type[Exception], ...] = (OSError, *others)
    try:
        yield
    except explained as error:
        cause = getattr(error, "strerror", None) or "it is full"
        if isinstance(error, FileNotFoundError) and "temporary directory" not in str(error):
            raise
        raise OutputError(
            public(
                f"Cannot write to the folder for temporary files ({cause.partition(' found in')[0]}).\n"
                "Make room there, or set TMPDIR to another folder."
            )
        ) from error
