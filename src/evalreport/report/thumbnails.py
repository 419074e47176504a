"""Small pictures for the gallery of mistakes. They show what a person would see, not what a model was fed."""

import base64
import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from evalreport.core.images import FORMATS, UNREADABLE

_SIZE = (240, 240)
_LIGHT = 200  # of 255; ink that is lighter than this would be lost on white
_DARK_BACKGROUND = "#525c6b"


def thumbnail(path: Path | None) -> str | None:
    """A JPEG as a data URI, or None where the image is missing or unreadable."""
    if path is None:
        return None
    try:
        with Image.open(path, formats=FORMATS) as image:
            image.draft(None, _SIZE)
            small = ImageOps.contain(_viewable(ImageOps.exif_transpose(image)), _SIZE)
    except UNREADABLE:
        return None
    encoded = io.BytesIO()
    # A new image of the pixels alone carries none of the original's metadata.
    Image.frombytes("RGB", small.size, small.tobytes()).save(encoded, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()


def _viewable(image: Image.Image) -> Image.Image:
    is_deep = image.mode.startswith("I") or image.mode == "F"
    if is_deep:
        return _stretched(image).convert("RGB")
    if image.has_transparency_data:
        return _on_background(image.convert("RGBA"))
    return image.convert("RGB")


def _stretched(image: Image.Image) -> Image.Image:
    """From its darkest value to its lightest, since an X-ray fills only 10 to 14 of its 16 bits."""
    pixels = np.asarray(image, np.float64)
    known = pixels[np.isfinite(pixels)]
    if not known.size:
        raise ValueError("it has no finite value")
    darkest, lightest = float(known.min()), float(known.max())
    if darkest == lightest:
        darkest, lightest = 0, (1 if image.mode == "F" else 65535)
    shares = np.nan_to_num((pixels - darkest) / (lightest - darkest)).clip(0, 1)
    return Image.fromarray((255 * shares).round().astype(np.uint8))


def _on_background(image: Image.Image) -> Image.Image:
    """On white, unless what is drawn is itself nearly white."""
    opacity = np.asarray(image.getchannel("A"))
    if not opacity.any():
        return image.convert("RGB")  # some programs write an alpha channel of zeros that means nothing
    lightness = np.average(np.asarray(image.convert("L")), weights=opacity)
    background = Image.new("RGBA", image.size, _DARK_BACKGROUND if lightness > _LIGHT else "white")
    return Image.alpha_composite(background, image).convert("RGB")
