"""The report brings its own fonts, so that it looks the same on a machine that has none."""

import base64
import importlib.util
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import uharfbuzz as hb
from msgspec import Struct


def _packaged(package: str, path: str) -> Path:
    """Found without importing the package, which for matplotlib is slow."""
    spec = importlib.util.find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent / path


class Typeface(Struct, frozen=True):
    """One font in a file."""

    family: str  # our name for its subset, which no installed font can shadow
    name: str  # its own
    path: Path
    index: int = 0  # in a collection
    weight: int = 400


class Glyph(NamedTuple):
    """How a character is set."""

    typeface: Typeface
    number: int  # 0 is the box that stands for a missing character
    width: float  # in ems


_REGULAR = Typeface(
    "ReportSans", "Source Sans Pro", _packaged("font_source_sans_pro", "files/SourceSansPro-Regular.ttf")
)
_BOLD = Typeface("ReportSans", "Source Sans Pro", _REGULAR.path.with_name("SourceSansPro-Semibold.ttf"), weight=600)
CJK = Typeface("ReportCJK", "Noto Sans CJK SC", _packaged("noto_cjk_sans_otc", "NotoSansCJK-Regular.ttc"), index=2)
_OTHER = Typeface("ReportOther", "DejaVu Sans", _packaged("matplotlib", "mpl-data/fonts/ttf/DejaVuSans.ttf"))
_IN_ORDER_OF_CHOICE = (_REGULAR, CJK, _OTHER)

FAMILIES = "ReportSans,ReportCJK,ReportOther,sans-serif"  # WeasyPrint's SVG reader takes no spaces here


@cache
def _font(typeface: Typeface) -> hb.Font:
    return hb.Font(hb.Face(hb.Blob.from_file_path(typeface.path), typeface.index))


@cache
def glyph(character: str) -> Glyph:
    """From the first typeface that has the character."""
    for typeface in _IN_ORDER_OF_CHOICE:
        font = _font(typeface)
        number = font.get_nominal_glyph(ord(character))
        if number:
            return Glyph(typeface, number, font.get_glyph_h_advance(number) / font.face.upem)
    return Glyph(_REGULAR, 0, 1.0)


def typefaces(text: Iterable[str]) -> list[Typeface]:
    """The regular typeface, and any other that the text needs."""
    needed = {glyph(character).typeface for character in set(text)}
    needed.add(_REGULAR)
    return [typeface for typeface in _IN_ORDER_OF_CHOICE if typeface in needed]


def have_all(text: str) -> bool:
    """Whether the text can be set without a font of the system's."""
    return all(glyph(character).number for character in set(text))


def width(text: str) -> float:
    """The width of the text in ems."""
    return sum(glyph(character).width for character in text)


def font_face_rules(text: str) -> str:
    """CSS that holds each typeface that the text needs, cut down to that text."""
    characters = set(text)
    rules = []
    for typeface in (_BOLD, *typefaces(text)):
        data = base64.b64encode(subset(typeface, characters).blob.data).decode()
        source = f'url("data:font/otf;base64,{data}")'
        rules.append(f"@font-face {{ font-family: {typeface.family}; font-weight: {typeface.weight}; src: {source} }}")
    return "\n".join(rules)


def subset(typeface: Typeface, characters: Iterable[str], keep_numbers: bool = False) -> hb.Face:
    """A font with those of the characters that this typeface sets. `keep_numbers` keeps each `Glyph.number`."""
    wanted = hb.SubsetInput()
    wanted.unicode_set.add(ord(" "))
    for character in characters:
        if glyph(character).typeface.family == typeface.family:
            wanted.unicode_set.add(ord(character))
    # Without ligatures, the text of a PDF is found by searching for it.
    wanted.layout_feature_tag_set.discard(int.from_bytes(b"liga"))
    wanted.flags |= hb.SubsetFlags.NO_HINTING
    if keep_numbers:
        wanted.flags |= hb.SubsetFlags.RETAIN_GIDS
    return hb.subset(_font(typeface).face, wanted)
