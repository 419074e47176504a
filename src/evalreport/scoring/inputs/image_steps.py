"""The preprocessing that the options and the model call for. None is ever guessed."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePath

import torch
from PIL import ExifTags, Image, ImageOps

from evalreport.core.errors import InputError, UsageError
from evalreport.core.images import to_rgb
from evalreport.core.options import ScoringOptions
from evalreport.core.provenance import Note
from evalreport.scoring import user_code
from evalreport.scoring.models.model import Model
from evalreport.scoring.network import Network
from evalreport.scoring.preprocess import SMOOTH_INTERPOLATIONS, Custom, Preprocess, Recipe

IMAGE_OPTIONS = ("preprocess", "interpolation", "exif", "mean", "std")
# On a CPU, a small batch keeps each layer's activations in the cache.
IMAGES_AT_A_TIME = {"cpu": 8, "mps": 32, "cuda": 128}

_STRETCH = re.compile(r"stretch:(?P<size>[1-9]\d{0,3})")
_CROP = re.compile(r"crop:(?P<size>[1-9]\d{0,3})(?::(?P<shorter_side>\d{1,4}))?")
_CROP_SHARE = 224 / 256  # ImageNet's custom
_TURNING_ORIENTATIONS = range(2, 9)  # in EXIF, 1 is upright


@dataclass(frozen=True)
class ImageSteps:
    """All that happens to an image before the model sees it."""

    preprocess: Preprocess
    applies_exif: bool

    def prepare(self, image: Image.Image) -> torch.Tensor:
        """The image as the preprocessing leaves it before its batch is finished."""
        if self.applies_exif:
            image = ImageOps.exif_transpose(image)
        return self.preprocess.prepare(to_rgb(image))

    @property
    def note(self) -> Note:
        """The report's sentence on the preprocessing."""
        return Note("preprocess", {"steps": str(self.preprocess)})

    def exif_note(self, turned: int) -> Note:
        """The report's sentence on the images that are stored turned or mirrored."""
        return Note("exif-applied" if self.applies_exif else "exif-ignored", {"count": turned})


def asks_for_steps(options: ScoringOptions) -> bool:
    """Whether any of the options for images is given."""
    return not options.chosen().keys().isdisjoint(IMAGE_OPTIONS)


def is_stored_turned(image: Image.Image) -> bool:
    """Whether a viewer would turn or mirror the image."""
    return image.getexif().get(ExifTags.Base.Orientation) in _TURNING_ORIENTATIONS


def stacked(prepared: list[torch.Tensor]) -> torch.Tensor:
    """Prepared images as one batch."""
    if len({image.shape for image in prepared}) > 1:
        raise InputError("The preprocessing gives images of different sizes. Make them alike, or use --batch-size 1.")
    return torch.stack(prepared)


def image_steps(network: Network, options: ScoringOptions) -> ImageSteps:
    """What --preprocess and its companions say, or else what the model brings."""
    if 0 in options.std:
        raise UsageError("--std cannot be 0.")
    preprocess = _chosen(network.model, options)
    applies_exif = options.exif == "apply"
    if isinstance(preprocess, Recipe):
        return ImageSteps(_adjusted(preprocess, network, options), applies_exif)
    if options.mean or options.std or options.interpolation:
        raise UsageError("--mean, --std and --interpolation go with --preprocess crop:SIZE or stretch:SIZE.")
    if options.exif is None:
        applies_exif = preprocess.applies_exif
    return ImageSteps(preprocess, applies_exif)


def _chosen(model: Model, options: ScoringOptions) -> Preprocess:
    told = options.preprocess
    if told is None:
        if model.preprocess is None:
            raise _unsaid_error(model)
        return model.preprocess
    if not isinstance(told, str):
        return Custom(told, getattr(told, "__name__", type(told).__name__))
    if told != "pretrained":
        return _parsed(told)
    if model.pretrained is None:
        raise InputError(
            f"--preprocess pretrained needs a torchvision or timm architecture, and {model.name} does not say that it "
            "is one.\nGive its steps: --preprocess crop:SIZE, stretch:SIZE or file.py:callable."
        )
    return model.pretrained


def _unsaid_error(model: Model) -> InputError:
    choices = [
        "crop:SIZE, or crop:SIZE:RESIZE   resize the shorter side, then crop the centre",
        "stretch:SIZE                     resize the whole image",
        "file.py:callable                 your own function",
    ]
    if model.pretrained is not None:
        choices.insert(0, f"pretrained                       {model.pretrained}")
    lines = "\n".join(f"  --preprocess {choice}" for choice in choices)
    return InputError(
        f"{model.name} does not say how its images were prepared, and a guess would lower its score.\n"
        f"Give what it was validated with:\n{lines}\n"
        "With crop and stretch, add --mean and --std unless they were ImageNet's, and --interpolation unless bilinear."
    )


def _parsed(text: str) -> Preprocess:
    stretch = _STRETCH.fullmatch(text)
    if stretch:
        return Recipe(int(stretch["size"]), shorter_side=None)
    crop = _CROP.fullmatch(text)
    if not crop and text.startswith(("crop:", "stretch:")):
        raise UsageError(f"--preprocess {text} needs a size in pixels, as in crop:224, crop:224:232 or stretch:224.")
    if not crop:
        return Custom(user_code.callable_of(text, "--preprocess"), PurePath(text).name)
    size = int(crop["size"])
    shorter_side = int(crop["shorter_side"] or size / _CROP_SHARE)
    if shorter_side < size:
        raise UsageError(
            f"--preprocess {text}: the crop is larger than the resized image. The order is crop:SIZE:RESIZE."
        )
    return Recipe(size, shorter_side)


def _adjusted(recipe: Recipe, network: Network, options: ScoringOptions) -> Recipe:
    mean = options.mean or recipe.mean
    std = options.std or recipe.std
    if _takes_grey(network, recipe.size):
        if len(set(mean)) > 1 or len(set(std)) > 1:
            raise InputError(
                f"{network.model.name} takes grey images. Give one number each for --mean and --std (0 and 1 for none)."
            )
        mean, std = mean[:1], std[:1]
    interpolation = options.interpolation or recipe.interpolation
    is_quick = network.device.type == "cuda" and interpolation in SMOOTH_INTERPOLATIONS
    return replace(recipe, mean=mean, std=std, interpolation=interpolation, is_quick=is_quick)


def _takes_grey(network: Network, size: int) -> bool:
    """The first convolution usually tells. Unless it takes colour, the model is tried on a blank image."""
    channels = network.model.first_layer_width(dimensions=4)
    if channels == 3:
        return False
    if network.accepts(torch.zeros(2, 3, size, size)):
        return False
    return channels == 1 or network.accepts(torch.zeros(2, 1, size, size))
