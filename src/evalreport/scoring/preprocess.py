"""From an image to the model's input: first each image alone, then the batch on the device."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.nn.functional import interpolate
lazy from timm.data.config import resolve_model_data_config
lazy from timm.data.transforms_factory import create_transform

from evalreport.core.errors import InputError
from evalreport.scoring.libraries import cause_of

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
SMOOTH_INTERPOLATIONS = ("bilinear", "bicubic")  # those in which torch's resize agrees with Pillow's

_LONGEST_ASPECT = 100  # resizing a thinner strip by its shorter side would fill the memory

Finisher = Callable[[torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class Recipe:
    """Resize, crop and normalise. Pixels stay bytes until they reach the device, which is a quarter of the copying."""

    size: int
    shorter_side: int | None  # None stretches the whole image to the size
    mean: tuple[float, ...] = IMAGENET_MEAN
    std: tuple[float, ...] = IMAGENET_STD
    interpolation: str = "bilinear"
    is_quick: bool = False  # torch's resize keeps a GPU fed, but its pixels can differ from Pillow's by 1

    @property
    def is_grey(self) -> bool:
        """Whether it gives one channel."""
        return len(self.mean) == 1

    def __str__(self) -> str:
        colours = "grey" if self.is_grey else "RGB"
        shape = f"stretch to {self.size}"
        if self.shorter_side is not None:
            shape = f"shorter side to {self.shorter_side}, centre crop {self.size}"
        return f"{colours}, {shape} ({self.interpolation}), mean {_listed(self.mean)}, std {_listed(self.std)}"

    def prepare(self, image: Image.Image) -> torch.Tensor:
        """An RGB image as bytes of shape (size, size, channels)."""
        if self.is_grey:
            image = image.convert("L")
        height, width = self._resized_shape(image)
        resized = self._resized(image, height, width)
        top = round((height - self.size) / 2)  # as torchvision's CenterCrop rounds
        left = round((width - self.size) / 2)
        return resized[top : top + self.size, left : left + self.size]

    def finisher(self, device: torch.device) -> Finisher:
        """What turns a batch of prepared images on that device into the model's input."""
        mean = 255 * torch.tensor(self.mean, device=device)
        std = 255 * torch.tensor(self.std, device=device)

        def finish(batch: torch.Tensor) -> torch.Tensor:
            normalised = (batch - mean).div_(std)
            return normalised.permute(0, 3, 1, 2)

        return finish

    def _resized_shape(self, image: Image.Image) -> tuple[int, int]:
        if self.shorter_side is None:
            return self.size, self.size
        shorter = min(image.size)
        if max(image.size) > _LONGEST_ASPECT * shorter:
            raise ValueError(f"it is over {_LONGEST_ASPECT} times as long as it is wide")
        # Rounded down, as in torchvision's Resize.
        return int(self.shorter_side * image.height / shorter), int(self.shorter_side * image.width / shorter)

    def _resized(self, image: Image.Image, height: int, width: int) -> torch.Tensor:
        if not self.is_quick:
            return _pixels(image.resize((width, height), Image.Resampling[self.interpolation.upper()]))
        planes = _pixels(image)[None].permute(0, 3, 1, 2)
        resized: torch.Tensor = interpolate(planes, (height, width), mode=self.interpolation, antialias=True)
        return resized[0].permute(1, 2, 0)


@dataclass(frozen=True)
class Custom:
    """A function from a Pillow image to a tensor: the user's, or a library's."""

    function: Callable[[Image.Image], Any]
    description: str
    applies_exif: bool = False  # whether its library turns a photograph upright first

    def __str__(self) -> str:
        return self.description

    def prepare(self, image: Image.Image) -> torch.Tensor:
        """An RGB image as the model takes it."""
        try:
            return torch.as_tensor(self.function(image))
        except Exception as error:
            raise InputError(
                f"The preprocessing, {self}, must take a Pillow image and give a tensor. {cause_of(error)}"
            ) from error

    def finisher(self, device: torch.device) -> Finisher:
        """Nothing is left to do on the device."""
        return lambda batch: batch


Preprocess = Recipe | Custom


def timm_preprocess(module: torch.nn.Module) -> Preprocess | None:
    """The settings that timm publishes for a model of its own, and None for any other model."""
    if not getattr(module, "pretrained_cfg", None):
        return None
    settings = resolve_model_data_config(module)  # type: ignore[no-untyped-call]
    channels, height, width = settings["input_size"]
    is_square_crop = settings["crop_mode"] == "center" and height == width and settings["crop_pct"] <= 1
    if channels != 3 or not is_square_crop or settings["interpolation"] not in SMOOTH_INTERPOLATIONS:
        return Custom(create_transform(**settings), "timm's own for this model")
    shorter_side = math.floor(height / settings["crop_pct"])
    return Recipe(height, shorter_side, tuple(settings["mean"]), tuple(settings["std"]), settings["interpolation"])


def torchvision_preprocess(weights: Any) -> Recipe:
    """The settings that torchvision publishes with a set of weights."""
    preset = weights.transforms()
    return Recipe(
        preset.crop_size[0], preset.resize_size[0], tuple(preset.mean), tuple(preset.std), preset.interpolation.value
    )


def _pixels(image: Image.Image) -> torch.Tensor:
    return torch.from_numpy(np.atleast_3d(np.array(image)))


def _listed(numbers: tuple[float, ...]) -> str:
    return ", ".join(f"{number:g}" for number in numbers)
