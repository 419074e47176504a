"""A look inside a zipped workbook before it is parsed, for what the parser would choke on or pass over in silence."""

import html
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.compute as pc

from evalreport.core.errors import InputError, public
from evalreport.core.parallel import map_ahead
from evalreport.core.provenance import title_of
from evalreport.sources.column import column_letters
from evalreport.sources.limits import MOST_INFLATION, MOST_WORKBOOK_BYTES
from evalreport.sources.text import BLOCK_BYTES

_ALWAYS_SMALL = 100 * 2**20
# The parser lays a sheet out as a full grid, at 32 bytes a cell.
_HARMLESS_GRID = 5_000_000
_MOST_GRID_FOR_EACH_VALUE = 30
_ALPHABET = 26

# A formula, a merge, a hidden row or a column past Z. Most sheets have none, and need no closer look.
_MORE_THAN_VALUES = r'f>|<f |mergeCell | hidden="(1|true)"| r="[A-Z]{2}'
_VALUE_PAST_Z = re.compile(rb' r="([A-Z]{2,3})(\d+)"[^>/]*><(?!/)')
_REFERENCE = re.compile(rb' r="([A-Z]{1,3})(\d+)"')
_FORMULA = re.compile(rb' r="([A-Z]{1,3})(\d+)"([^>]*)><(?:\w+:)?f\b(?:[^>]*/>|[^<]*<[^>]*>)(?:<(?:\w+:)?v>([^<]*))?')
_FORMULA_TAG = re.compile(rb"f(?:>|(?<=<f) )")  # led by its rare letter, it is found ten times as fast
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row(?=[^>]* hidden="(?:1|true)")[^>]* r="(\d+)"')
_ODS_ELEMENT = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(?=[ />])([^>]*)>")
_ODS_NAME = re.compile(rb'table:name="([^"]*)"')
_ODS_REPEATS = re.compile(rb'-repeated="(\d+)"')
_ODS_ROWS_SPANNED = re.compile(rb'rows-spanned="(\d+)"')
_ODS_HIDDEN = re.compile(rb'visibility="(?:filter|collapse)"')


@dataclass(frozen=True)
class Merge:
    """A cell that is merged downwards. Rows and columns count from 0."""

    column: int
    top: int
    bottom: int


@dataclass
class SheetSurvey:
    """What the parser does not tell of one sheet."""

    uncalculated: dict[str, str] = field(default_factory=dict)  # by column's letters, a formula that has no value
    merges: list[Merge] | None = None  # None where the parser is to be asked for them
    hidden_rows: list[range] = field(default_factory=list)  # of row numbers


def refuse_inflation(archive: zipfile.ZipFile, file: str) -> None:
    """Raises an InputError for a workbook that unzips to more than the limit."""
    parts = [part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))]
    size = sum(part.file_size for part in parts)
    inflation = size // max(sum(part.compress_size for part in parts), 1)
    if size > MOST_WORKBOOK_BYTES or (size > _ALWAYS_SMALL and inflation >= MOST_INFLATION):
        raise InputError(
            public(
                f"{file} unzips to {size / 2**20:,.0f} MB, {inflation:,} times its size. The limit is "
                f"{MOST_WORKBOOK_BYTES // 2**30} GB and {MOST_INFLATION} times.\n"
                "Save the predictions as CSV or Parquet."
            )
        )


def survey_xlsx(archive: zipfile.ZipFile, file: str, sheet: str) -> SheetSurvey:
    """The survey of one sheet of an Excel workbook."""
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    survey = SheetSurvey(merges=[])
    extent = _Extent()
    formulas: dict[str, list[tuple[str, bytes]]] = defaultdict(list)
    texts = partial(_whole_rows, archive, _sheet_path(archive, workbook, sheet), b"row>")
    for text, is_plain in map_ahead(_with_plainness, texts(), threads=1):
        extent.add_rows(text)
        if is_plain:
            continue
        extent.add_columns(text)
        if b"mergeCell " in text:
            survey.merges = None
        if b' hidden="1"' in text or b' hidden="true"' in text:
            survey.hidden_rows += [range(row, row + 1) for row in map(int, _HIDDEN_ROW.findall(text))]
        for letters, row, value in _formulas(text):
            formulas[letters].append((row, value))
    extent.refuse_sparse(title_of(file, sheet), map(_value_count, texts()))
    is_stale = any(settings.get("fullCalcOnLoad") in ("1", "true") for settings in workbook.iterfind("{*}calcPr"))
    for letters, cells in formulas.items():
        if row_number := _first_uncalculated(cells, is_stale):
            survey.uncalculated[letters] = letters + row_number
    return survey


def _with_plainness(text: bytes) -> tuple[bytes, bool]:
    """Arrow searches without Python's lock, so the next rows are unzipped meanwhile."""
    return text, not pc.match_substring_regex(pa.scalar(text), _MORE_THAN_VALUES).as_py()


class _Extent:
    """How far an Excel sheet's values reach. Each corner is a cell's letters and its number."""

    def __init__(self) -> None:
        self._lowest = self._widest = (b"A", b"1")

    def add_rows(self, text: bytes) -> None:
        last_value = max(text.rfind(b"v>"), 0)
        last_value = max(text.rfind(b"is>", last_value), last_value)
        last_cell = text.rfind(b' r="', 0, last_value)
        if last_cell >= 0 and (reference := _REFERENCE.match(text, last_cell)):
            self._lowest = reference[1], reference[2]

    def add_columns(self, text: bytes) -> None:
        past_z = dict(_VALUE_PAST_Z.findall(text))
        self._widest = max([self._widest, *past_z.items()], key=lambda cell: (len(cell[0]), cell[0]))

    def refuse_sparse(self, title: str, value_counts: Iterable[int]) -> None:
        width = 0
        for letter in self._widest[0]:
            width = width * _ALPHABET + letter - ord("A") + 1
        corners = [self._lowest]
        if width > _ALPHABET and self._widest != self._lowest:
            corners.append(self._widest)
        cells = " and ".join(b"".join(corner).decode() for corner in corners)
        _refuse_sparse(title, int(self._lowest[1]) * max(width, _ALPHABET), value_counts, cells)


def _value_count(text: bytes) -> int:
    return (text.count(b"v>") + text.count(b"is>")) // 2


def _formulas(text: bytes) -> Iterator[tuple[str, str, bytes]]:
    """The letters, row number and stored value of each cell with a formula."""
    if not _FORMULA_TAG.search(text):
        return
    for letters, row, attributes, value in _FORMULA.findall(text):
        gave_empty_text = not value and b'"str"' in attributes
        yield letters.decode(), row.decode(), b"''" if gave_empty_text else value


def _first_uncalculated(cells: list[tuple[str, bytes]], is_stale: bool) -> str | None:
    """A library that cannot calculate stores nothing, or else 0 with a request to recalculate on opening."""
    are_placeholders = is_stale and len(cells) > 1 and all(value == b"0" for _, value in cells)
    return next((row for row, value in cells if are_placeholders or not value), None)


def survey_ods(archive: zipfile.ZipFile, file: str) -> dict[str, SheetSurvey]:
    """The survey of each sheet. One element can stand for any number of rows or cells, so they are added up."""
    surveys: dict[str, SheetSurvey] = {}
    merges: list[Merge] = []
    hidden_rows: list[range] = []
    rows = columns = height = width = values = 0
    for text in _whole_rows(archive, "content.xml", b"</table:table-row>"):
        for element, attributes in _ODS_ELEMENT.findall(text):
            repeats = _count(_ODS_REPEATS, attributes) if b"-repeated" in attributes else 1
            if element == b"table":
                rows, merges, hidden_rows = 0, [], []
                for name in _ODS_NAME.findall(attributes):
                    surveys[html.unescape(name.decode())] = SheetSurvey(merges=merges, hidden_rows=hidden_rows)
            elif element == b"table-row":
                if _ODS_HIDDEN.search(attributes):
                    hidden_rows.append(range(rows + 1, rows + 1 + repeats))
                rows += repeats
                columns = 0
            else:
                if b"rows-spanned" in attributes:
                    merges.append(Merge(columns, rows - 1, rows - 2 + _count(_ODS_ROWS_SPANNED, attributes)))
                columns += repeats
                if b"value-type" in attributes:
                    height, width = max(height, rows), max(width, columns)
                    values += 1
    _refuse_sparse(file, height * width, [values], f"{column_letters(max(width - 1, 0))}{height}")
    return surveys


def _count(attribute: re.Pattern[bytes], attributes: bytes) -> int:
    match = attribute.search(attributes)
    return int(match[1]) if match else 1


def _refuse_sparse(title: str, grid: int, value_counts: Iterable[int], cells: str) -> None:
    """The values are counted part by part, and only until there are enough for the grid."""
    if grid <= _HARMLESS_GRID:
        return
    if all(grid > _MOST_GRID_FOR_EACH_VALUE * values for values in accumulate(value_counts)):
        raise InputError(
            public(
                f"{title}: the sheet reaches to {cells}, far beyond its table.\n"
                "Delete the stray cell there, and save again."
            )
        )


def _sheet_path(archive: zipfile.ZipFile, workbook: ElementTree.Element, sheet: str) -> str:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    entries = {entry.get("name"): entry.attrib for entry in workbook.iterfind(".//{*}sheet")}
    link_ids = [value for name, value in entries[sheet].items() if name.endswith("}id")]
    return posixpath.join("/xl", targets[link_ids[0]]).lstrip("/")


def _whole_rows(archive: zipfile.ZipFile, path: str, row_end: bytes) -> Iterator[bytes]:
    """A part's text in blocks, each of which ends with a row."""
    rest = b""
    with archive.open(path) as stream:
        while block := stream.read(BLOCK_BYTES):
            rows, end, rest = (rest + block).rpartition(row_end)
            if not end:
                rows, rest = rest, b""
            yield rows + end
    yield rest
