"""Finding and opening the images that a table names."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageFile

from evalreport.core.errors import InputError

# Naming the formats keeps Pillow from those that run another program, such as EPS.
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "PPM")
SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".ppm", ".pgm")
UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError)


class ImageFolder:
    """Finds a path from any machine by its tail, and never one that leads outside the folder."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise InputError(f"--images {root} is not a folder.")
        self._root = root.resolve()

    def find(self, path: str) -> Path | None:
        """The file that the path means, or None where there is none, or more than one."""
        parts = [part for part in path.strip().replace("\\", "/").split("/") if part not in ("", ".")]
        if not parts:
            return None
        for start in range(len(parts)):
            tail = parts[start:]
            if ".." not in tail:
                file = self._inside(self._root.joinpath(*tail))
                if file:
                    return file
        # The table may know less of the path than the folder has: a bare name, perhaps without its extension.
        *folders, name = parts
        matches = [file for file in self._by_name.get(name, []) if list(file.parts[-len(parts) : -1]) == folders]
        if len(matches) != 1:
            return None
        return self._inside(matches[0])

    def _inside(self, path: Path) -> Path | None:
        try:
            target = path.resolve()
            if target.is_relative_to(self._root) and target.is_file():
                return target
        except OSError, ValueError, RuntimeError:
            pass  # a name that is too long, holds a null, or is a loop of links
        return None

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        files: dict[str, list[Path]] = {}
        for folder, _, names in os.walk(self._root):
            for name in names:
                if name.lower().endswith(SUFFIXES):
                    file = Path(folder, name)
                    files.setdefault(file.name, []).append(file)
                    files.setdefault(file.stem, []).append(file)
        return files


@contextmanager
def whole_images_only() -> Iterator[None]:
    """Importing WeasyPrint makes Pillow, in the whole process, fill a truncated image with grey and say nothing."""
    before, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, False
    try:
        yield
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = before


def to_rgb(image: Image.Image) -> Image.Image:
    """As training loaders convert, except for 16 bits, which Pillow would clip to white rather than scale."""
    if image.mode.startswith("I") or image.mode == "F":
        pixels = np.asarray(image, np.float32)
        top = 1 if image.mode == "F" else 65535
        if not 0 <= pixels.min() <= pixels.max() <= top:
            raise ValueError(f"its values are outside 0 to {top}")
        image = Image.fromarray((pixels * (255 / top)).round().astype(np.uint8))
    elif image.mode == "P":
        image = image.convert("RGBA")
    return image if image.mode == "RGB" else image.convert("RGB")
