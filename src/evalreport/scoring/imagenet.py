"""ImageNet's classes, which its models share and its folders call n01440764 and so on."""

import re
from collections.abc import Sequence
from typing import Any

lazy from timm.data.imagenet_info import ImageNetInfo

from evalreport.scoring.libraries import require

CLASS_COUNT = 1000


def imagenet_classes(subset: str = "imagenet-1k") -> tuple[list[str], list[tuple[str, int]]]:
    """The names in the models' order, and each class's synset with its place."""
    require("timm", "torch")
    catalogue: Any = ImageNetInfo(subset)
    names = [catalogue.index_to_description(place) for place in range(catalogue.num_classes())]
    synsets = [(synset, place) for place, synset in enumerate(catalogue.label_names())]
    return names, synsets


def is_imagenet(names: Sequence[str]) -> bool:
    """Whether a model's own names are ImageNet's, in its order."""
    return len(names) == CLASS_COUNT and names[0].startswith("tench")


def is_synset(label: str) -> bool:
    """Whether the label is one of WordNet's codes, as ImageNet's folders are."""
    return re.fullmatch(r"n\d{8}", label.strip()) is not None
