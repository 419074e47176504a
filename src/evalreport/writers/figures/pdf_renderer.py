"""A matplotlib renderer that paints with a PDF's own operators.

WeasyPrint sets an SVG's text letter by letter, which takes longer than drawing the figure did. matplotlib's PDF backend
writes only whole files, and measures text and cuts fonts about as slowly.
"""

import math
import unicodedata
from itertools import groupby
from typing import Any

import pydyf
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.transforms import Transform

from evalreport.core.arrays import Floats
from evalreport.writers import fonts
from evalreport.writers.drawings import Drawing, opacity_name
from evalreport.writers.figures.style import families_for

_RIGHT_TO_LEFT = frozenset({"R", "AL"})  # Unicode's classes of direction for Hebrew and for Arabic
_SEGMENTS = {
    Path.MOVETO: b"%.2f %.2f m",
    Path.LINETO: b"%.2f %.2f l",
    Path.CURVE4: b"%.2f %.2f %.2f %.2f %.2f %.2f c",
}
_LINE_CAPS = {"butt": 0, "round": 1, "projecting": 2}
_LINE_JOINS = {"miter": 0, "round": 1, "bevel": 2}


class PageRenderer(RendererBase):
    """For a figure in a report's page, whose text is set in that page's fonts."""

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> tuple[float, float, float]:
        """As `layout` measured it, without kerning. matplotlib then takes the height from the font."""
        return fonts.width(s) * prop.get_size_in_points(), 0.0, 0.0


class PdfRenderer(PageRenderer):
    """Adds what is drawn to `drawing`. Lengths are in points."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__()
        self._stream = pydyf.Stream()
        # Plain numbers, or the process that lays out the pages would import NumPy while everything waits for it.
        self.drawing = Drawing(float(width), float(height), self._stream.stream)

    def flipy(self) -> bool:
        """Heights count upwards in a PDF, as they do in matplotlib."""
        return False

    def draw_path(self, gc: GraphicsContextBase, path: Path, transform: Transform, rgbFace: Any = None) -> None:
        """Fills the path if it has a face colour, and strokes it if its line can be seen."""
        is_filled = rgbFace is not None and rgbFace[3] > 0
        is_stroked = gc.get_linewidth() > 0 and gc.get_rgb()[3] > 0
        if not (is_filled or is_stroked):
            return
        stream = self._stream
        stream.push_state()
        self._clip(gc)
        if is_filled:
            self._set_colour(rgbFace, is_stroke=False)
        if is_stroked:
            self._set_pen(gc)
        self._trace(path, transform, is_filled)
        if is_filled and is_stroked:
            stream.fill_and_stroke()
        elif is_filled:
            stream.fill()
        else:
            stream.stroke()
        stream.pop_state()

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        """One line, from the start of its baseline."""
        if not _RIGHT_TO_LEFT.isdisjoint(map(unicodedata.bidirectional, s)):
            # These letters must be reordered and joined, which matplotlib does when it draws their outlines.
            prop = prop.copy()
            prop.set_family(families_for(s))
            super().draw_text(gc, x, y, s, prop, angle)
            return
        stream = self._stream
        stream.push_state()
        self._set_colour(gc.get_rgb(), is_stroke=False)
        stream.begin_text()
        cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        stream.set_text_matrix(cosine, sine, -sine, cosine, x, y)
        for typeface, glyphs in groupby(map(fonts.glyph, s), key=lambda glyph: glyph.typeface):
            numbers = "".join(f"{glyph.number:04x}" for glyph in glyphs)
            stream.set_font_size(typeface.family, prop.get_size_in_points())
            stream.show_text(f"<{numbers}>")
        stream.end_text()
        stream.pop_state()
        self.drawing.characters.update(s)

    def _clip(self, gc: GraphicsContextBase) -> None:
        box = gc.get_clip_rectangle()
        if box is not None:
            self._stream.rectangle(*box.bounds)
            self._stream.clip()
            self._stream.end()

    def _set_colour(self, colour: Any, is_stroke: bool) -> None:
        red, green, blue, opacity = colour
        self._stream.set_color_rgb(red, green, blue, is_stroke)
        if opacity < 1:
            self.drawing.opacities.add(float(opacity))
            self._stream.set_state(opacity_name(opacity))

    def _set_pen(self, gc: GraphicsContextBase) -> None:
        self._set_colour(gc.get_rgb(), is_stroke=True)
        self._stream.set_line_width(gc.get_linewidth())
        self._stream.set_line_cap(_LINE_CAPS[gc.get_capstyle()])
        self._stream.set_line_join(_LINE_JOINS[gc.get_joinstyle()])
        offset, dashes = gc.get_dashes()
        if dashes is not None:
            self._stream.set_dash(dashes, offset)

    def _trace(self, path: Path, transform: Transform, is_filled: bool) -> None:
        # Points that make no visible difference are left out, which matplotlib can do only for a line.
        segments = path.iter_segments(transform, simplify=path.should_simplify and not is_filled)
        last_points: Any = None
        for points, code in segments:
            if code == Path.CLOSEPOLY:
                self._stream.close()
            elif code == Path.CURVE3:
                self._stream.curve_to(*_as_cubic(last_points[-2:], points[:2], points[2:]))
            else:
                self._stream.stream.append(_SEGMENTS[code] % tuple(points))
            last_points = points


def _as_cubic(start: Floats, control: Floats, end: Floats) -> list[float]:
    """The two controls and the end of a quadratic curve, for which a PDF has no operator."""
    return [*(start + 2 * control) / 3, *(end + 2 * control) / 3, *end]
