"""Results to JSON and back."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from evalreport.core.errors import InputError
from evalreport.core.files import Source
from evalreport.results.comparison import Comparison
from evalreport.results.document import FORMAT
from evalreport.results.migration import migrated
from evalreport.results.mistakes import MISTAKES_IN_JSON, Mistakes
from evalreport.results.result import Result
from evalreport.results.sets import SetResults

AnyDocument = Result | Comparison | SetResults[Any]


class _Header(msgspec.Struct):
    """As much of a document as tells its kind."""

    format: int
    models: msgspec.Raw = msgspec.Raw()
    sets: dict[str, msgspec.Raw] = {}
    result: msgspec.Raw = msgspec.Raw()  # of a record in a batch's history


def results_in(document: AnyDocument) -> list[Result]:
    """Every single result that a document holds."""
    if isinstance(document, SetResults):
        return [result for of_set in document.sets.values() for result in results_in(of_set)]
    if isinstance(document, Comparison):
        return list(document.models.values())
    return [document]


def with_results[SomeDocument: AnyDocument](document: SomeDocument, change: Callable[[Result], Result]) -> SomeDocument:
    """The document, with every single result in it changed."""
    changed: AnyDocument
    if isinstance(document, SetResults):
        changed = replace(document, sets={name: with_results(of_set, change) for name, of_set in document.sets.items()})
    elif isinstance(document, Comparison):
        changed = replace(document, models={name: change(model) for name, model in document.models.items()})
    else:
        changed = change(document)
    return changed  # type: ignore[return-value]


def to_json(document: AnyDocument) -> bytes:
    """Strict JSON in UTF-8."""
    return msgspec.json.encode(with_results(document, _with_first_mistakes)) + b"\n"


def result_from_json(content: bytes) -> Result:
    """One result, in the current format. Raises a `msgspec.DecodeError` where it is damaged."""
    return migrated(msgspec.json.decode(content, type=Result))


def from_json(source: Source) -> AnyDocument:
    """A document that this release or an earlier one saved."""
    content = source.read()
    document: AnyDocument
    try:
        header = msgspec.json.decode(content, type=_Header)
        if header.format > FORMAT:
            raise InputError(f"{source.name} has format {header.format}, from a newer evalreport. Upgrade to open it.")
        if header.sets:
            document = _set_results(content, next(iter(header.sets.values())))
        elif header.models:
            document = msgspec.json.decode(content, type=Comparison)
        else:
            document = msgspec.json.decode(header.result or content, type=Result)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"{source.name} is not a result saved by evalreport ({error}).\n"
            "For a table of predictions, use evaluate_file() or the command."
        ) from error
    return replace(with_results(document, migrated), format=FORMAT)


def _set_results(content: bytes, first_set: msgspec.Raw) -> SetResults[Any]:
    if msgspec.json.decode(first_set, type=_Header).models:
        return msgspec.json.decode(content, type=SetResults[Comparison])
    return msgspec.json.decode(content, type=SetResults[Result])


def _with_first_mistakes(result: Result) -> Result:
    columns = asdict(result.mistakes)
    for name, column in columns.items():
        if isinstance(column, tuple):
            columns[name] = column[:MISTAKES_IN_JSON]
    return replace(result, mistakes=Mistakes(**columns))
