"""The standard streams, which may be closed, full, or unable to show a character."""

import codecs
import io
import os
import sys
import warnings
from contextlib import suppress

import click

from evalreport.core.errors import OutputError, printable
from evalreport.core.streams import discard

_PLAIN = {"–": "-", "−": "-", "“": '"', "”": '"', "→": "->", "…": "...", "±": "+/-", "≥": ">=", "≤": "<="}


def prepare_streams() -> None:
    """After this, all three streams exist, and a terminal that is not UTF-8 gets what it can show."""
    warnings.formatwarning = _warning_line
    codecs.register_error("spell-out", _spell_out)
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            # Otherwise the next file to be opened would take the stream's number, and get what is written to that.
            nowhere = open(os.devnull, "r+")  # noqa: PTH123, SIM115
            os.set_inheritable(nowhere.fileno(), nowhere.fileno() == descriptor)
            setattr(sys, name, nowhere)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell-out")


def _warning_line(message: Warning | str, *_: object, **__: object) -> str:
    """Without the place in our source, which is nothing to the user."""
    return printable(f"Warning: {message}\n")


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    spelled = ""
    for character in error.object[error.start : error.end]:
        spelled += _PLAIN.get(character) or character.encode("ascii", "backslashreplace").decode()
    return spelled, error.end


def print_output(content: str | bytes) -> None:
    """Writes the one output that was asked for, which must therefore arrive."""
    if sys.__stdout__ is None:
        raise OutputError("Cannot write to standard output: it is closed.")
    try:
        click.echo(content, nl=False)
    except OSError as error:
        discard(sys.stdout)
        raise OutputError(f"Cannot write to standard output: {error.strerror}.") from error


def print_summary(text: str) -> None:
    """Writes what the files hold too, so that losing it changes no exit status."""
    try:
        click.echo(text)
    except OSError:
        discard(sys.stdout)


def print_error(text: str) -> None:
    """Writes to standard error, if that can be done."""
    with suppress(OSError):
        click.echo(printable(text), err=True)
