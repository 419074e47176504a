"""Figures in a PDF. The pages are laid out with a blank picture for each, which its drawing then replaces.

So pages and figures can be made at the same time, and a figure keeps the place and the text alternative of its picture.
"""

import base64
import io
from collections.abc import Sequence

import pydyf
from msgspec import Struct, field
lazy from PIL import Image

from evalreport.writers import fonts

# A blank is known by its size in pixels: its width is the figure's number, and no other picture is so narrow and tall.
_BLANK_HEIGHT = 1009
_EM = 1000  # in a PDF's units of glyphs
_MOST_IN_A_MAPPING = 100  # the format's limit
_UNICODE_MAP = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def
/CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <ffff> endcodespacerange
{mappings}
endcmap CMapName currentdict /CMap defineresource pop end end"""


class Drawing(Struct, frozen=True):
    """A figure as a PDF's operators, with what they need of the file. Its size is in points."""

    width: float
    height: float
    operators: list[bytes]
    characters: set[str] = field(default_factory=set)  # each is set in the font that has its typeface's family as name
    opacities: set[float] = field(default_factory=set)


def opacity_name(opacity: float) -> str:
    """What the operators call the graphics state that sets this opacity."""
    return f"Opacity{opacity:.3f}"


def blank_picture(number: int) -> str:
    """The address of the picture that stands for a figure. Figures are numbered from 1."""
    file = io.BytesIO()
    Image.new("L", (number, _BLANK_HEIGHT)).save(file, "png")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def replace_blanks(pdf: pydyf.PDF, drawings: Sequence[Drawing]) -> None:
    """Turns each blank picture into the drawing of its number."""
    by_size = {(number, _BLANK_HEIGHT): drawing for number, drawing in enumerate(drawings, 1)}
    streams = [part for part in pdf.objects if isinstance(part, pydyf.Stream)]
    resources = _added(pdf, _resources(pdf, drawings))
    for stream in streams:
        drawing = by_size.get((stream.extra.get("Width"), stream.extra.get("Height")))
        if drawing is None:
            continue
        stream.stream = drawing.operators
        stream.compress = True
        stream.extra = {
            "Type": "/XObject",
            "Subtype": "/Form",
            "BBox": pydyf.Array([0, 0, drawing.width, drawing.height]),
            # A page paints a picture as a square of size 1. pydyf would round these to six decimal places.
            "Matrix": f"[{1 / drawing.width:.9f} 0 0 {1 / drawing.height:.9f} 0 0]",
            "Resources": resources,
        }


def _added(pdf: pydyf.PDF, part: pydyf.Object) -> bytes:
    """The reference to that object, once it is in the file."""
    pdf.add_object(part)
    reference: bytes = part.reference
    return reference


def _resources(pdf: pydyf.PDF, drawings: Sequence[Drawing]) -> pydyf.Dictionary:
    characters: set[str] = set()
    states = pydyf.Dictionary()
    for drawing in drawings:
        characters |= drawing.characters
        for opacity in sorted(drawing.opacities):
            states[opacity_name(opacity)] = pydyf.Dictionary({"ca": opacity, "CA": opacity})
    font_references = pydyf.Dictionary()
    for typeface in fonts.typefaces(characters):
        own = sorted(character for character in characters if fonts.glyph(character).typeface == typeface)
        font_references[typeface.family] = _added(pdf, _font(pdf, typeface, own))
    return pydyf.Dictionary({"Font": font_references, "ExtGState": states})


def _font(pdf: pydyf.PDF, typeface: fonts.Typeface, characters: Sequence[str]) -> pydyf.Dictionary:
    """A font whose codes are the typeface's glyph numbers (ISO 32000-1, 9.7)."""
    name = f"/FIGURE+{typeface.family}"  # six capitals mark a subset
    widths = pydyf.Array()
    for glyph in map(fonts.glyph, characters):
        widths += [glyph.number, pydyf.Array([glyph.width * _EM])]
    # Viewers take these measures from the file, except to shade a selection.
    descriptor = pydyf.Dictionary(
        {
            "Type": "/FontDescriptor",
            "FontName": name,
            "Flags": 4,
            "FontBBox": pydyf.Array([0, -250, _EM, _EM]),
            "ItalicAngle": 0,
            "Ascent": 750,
            "Descent": -250,
            "CapHeight": 660,
            "StemV": 80,
        }
    )
    glyphs = pydyf.Dictionary(
        {
            "Type": "/Font",
            "BaseFont": name,
            "CIDSystemInfo": "<< /Registry (Adobe) /Ordering (Identity) /Supplement 0 >>",
            "W": widths,
        }
    )
    if typeface == fonts.CJK:
        # Its table of outlines is a font in itself, in which each glyph keeps its number as its name.
        file = fonts.subset(typeface, characters).reference_table("CFF ").data
        descriptor["FontFile3"] = _added(pdf, pydyf.Stream([file], {"Subtype": "/CIDFontType0C"}, compress=True))
        glyphs.update(Subtype="/CIDFontType0")
    else:
        file = fonts.subset(typeface, characters, keep_numbers=True).blob.data
        descriptor["FontFile2"] = _added(pdf, pydyf.Stream([file], {"Length1": len(file)}, compress=True))
        glyphs.update(Subtype="/CIDFontType2", CIDToGIDMap="/Identity")
    glyphs["FontDescriptor"] = _added(pdf, descriptor)
    return pydyf.Dictionary(
        {
            "Type": "/Font",
            "Subtype": "/Type0",
            "BaseFont": name,
            "Encoding": "/Identity-H",
            "DescendantFonts": pydyf.Array([_added(pdf, glyphs)]),
            "ToUnicode": _added(pdf, pydyf.Stream([_unicode_map(characters)], compress=True)),
        }
    )


def _unicode_map(characters: Sequence[str]) -> str:
    """From glyphs back to characters, so that the text can be searched and copied."""
    pairs = [
        f"<{fonts.glyph(character).number:04x}> <{character.encode('utf-16-be').hex()}>" for character in characters
    ]
    lines = []
    for start in range(0, len(pairs), _MOST_IN_A_MAPPING):
        mapping = pairs[start : start + _MOST_IN_A_MAPPING]
        lines += [f"{len(mapping)} beginbfchar", *mapping, "endbfchar"]
    return _UNICODE_MAP.format(mappings="\n".join(lines))
