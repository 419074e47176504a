"""Which files a batch must leave alone, and which it can tell are its own."""

import codecs
import io
import re
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path

_HTML_MARK = b'<meta name="generator" content="evalreport">'
_JSON_MARK = re.compile(rb'\{"format":\d+,"(version|created)":')
_OFFICE_MARK = b">evalreport</dc:creator>"
_PDF_MARK = b"/Creator (evalreport)"
_PDF_OBJECTS = re.compile(rb"/Type /ObjStm.*?stream\n", re.DOTALL)
_MARKDOWN_MARK = b"<!-- evalreport -->"
_CSV_STARTS = (b"name,set,record,", b'"scope","set","model"')  # of history.csv, and of a report


class Protected:
    """The files that a run reads, under whatever name or link they are reached."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        self._files = set(map(_file_id, paths)) - {None}

    def __contains__(self, path: Path) -> bool:
        return _file_id(path) in self._files


def _file_id(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def bears_our_mark(content: bytes) -> bool:
    """Whether a file says that evalreport made it. This decides only where no digest of it was kept."""
    try:
        if content.startswith(b"PK"):
            return _OFFICE_MARK in zipfile.ZipFile(io.BytesIO(content)).read("docProps/core.xml")
        if content.startswith(b"%PDF"):
            streams = (content[match.end() :] for match in _PDF_OBJECTS.finditer(content))
            return any(_PDF_MARK in zlib.decompressobj().decompress(stream) for stream in streams)
    except zipfile.BadZipFile, KeyError, zlib.error:
        return False
    return (
        content.removeprefix(codecs.BOM_UTF8).startswith(_CSV_STARTS)
        or content.rstrip().endswith(_MARKDOWN_MARK)
        or _JSON_MARK.match(content) is not None
        or _HTML_MARK in content
    )
