"""A canvas as SVG, PDF or PNG, through matplotlib."""

import io
import re
import threading
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from evalreport.report import fonts
from evalreport.report.canvas import Canvas, Dots, Lines, Mark, Point, Words

_SETTINGS_LOCK = threading.Lock()  # matplotlib's settings are global
_DOT_RADIUS = 0.75
_NO_METADATA: dict[str, Any] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
}


def painted(canvas: Canvas, form: str, live_text: bool = False) -> bytes:
    """`live_text` leaves an SVG's text to the fonts of the page that holds it."""
    typefaces = fonts.typefaces(canvas.all_text)
    settings: dict[Any, Any] = {
        "font.family": [typeface.name for typeface in typefaces],
        "text.parse_math": False,
        "text.hinting": "none",
        "svg.fonttype": "none" if live_text else "path",
        "svg.hashsalt": "evalreport",
        "pdf.fonttype": 3 if fonts.CJK in typefaces else 42,  # journals prefer TrueType, which the CJK font is not
    }
    output = io.BytesIO()
    with _SETTINGS_LOCK, mpl.rc_context(_defaults() | settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for typeface in typefaces:
            _register(typeface)
        figure = Figure((canvas.width / 25.4, canvas.height / 25.4))
        millimetres = Affine2D().scale(1 / canvas.width, -1 / canvas.height).translate(0, 1) + figure.transFigure
        for order, mark in enumerate(canvas.marks):
            figure.add_artist(_artist(mark, {"transform": millimetres, "zorder": order}))
        figure.savefig(output, format=form, dpi=600, metadata=_NO_METADATA.get(form))
    return output.getvalue()


def page_svg(canvas: Canvas) -> str:
    """For a report, in that report's fonts. The style sheet and the named groups would clash between figures."""
    svg = painted(canvas, "svg", live_text=True).decode()
    svg = re.sub(
        r"<defs>\s*<style.*?</defs>|</?g\b[^>]*>|(?<=>)\s*\n\s*", "", svg[svg.index("<svg") :], flags=re.DOTALL
    )
    return re.sub(r'(<text style="[^"]*?font-family: )[^;"]*', rf"\1{fonts.FAMILIES}", svg)


@cache
def _register(typeface: fonts.Typeface) -> None:
    fontManager.addfont(typeface.path)


@cache
def _defaults() -> dict[Any, Any]:
    """Undoes whatever style a notebook or a matplotlibrc has set."""
    groups = ("figure.", "font.", "patch.", "path.", "savefig.", "text.")
    return {key: mpl.rcParamsDefault[key] for key in mpl.rcParamsDefault if key.startswith(groups)}


def _artist(mark: Mark, placing: dict[str, Any]) -> Artist:
    if isinstance(mark, Words):
        return Text(
            *mark.start,
            mark.text,
            color=mark.colour,
            size=mark.size,
            rotation=mark.angle,
            rotation_mode="anchor",
            **placing,
        )
    if isinstance(mark, Lines):
        pen = mark.pen
        dashes = (0, pen.dash) if pen.dash else "solid"
        return PathPatch(
            _path(mark.lines), fill=False, ec=pen.colour, lw=pen.width, ls=dashes, joinstyle="round", **placing
        )
    if isinstance(mark, Dots):
        circles = Path.make_compound_path(*(Path.circle(centre, _DOT_RADIUS) for centre in mark.centres))
        return PathPatch(circles, fc=mark.colour, ec="white", lw=0.5, **placing)
    return PathPatch(
        _path([[*outline, outline[0]] for outline in mark.outlines]),
        fc=mark.colour,
        alpha=mark.opacity,
        lw=0,
        **placing,
    )


def _path(parts: Sequence[Sequence[Point]]) -> Path:
    codes = [Path.LINETO if index else Path.MOVETO for part in parts for index in range(len(part))]
    return Path([point for part in parts for point in part], codes)
