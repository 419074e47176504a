"""Published models, which bring their own preprocessing and class names."""

import hashlib
import math
from typing import Any

import torch
from PIL import Image, ImageOps

from evalreport.scoring import require
from evalreport.scoring.model import Model
from evalreport.scoring.preprocess import Custom, Preprocess, Recipe


def from_hub(reference: str, trusted: bool) -> Model:
    library, _, name = reference.partition(":")
    return _from_timm(name) if library == "timm" else _from_transformers(name, trusted)


def _weights_hash(module: torch.nn.Module) -> str:
    """A hub model is several files in a cache, so the hash is of its weights."""
    digest = hashlib.sha256()
    for key, value in sorted(module.state_dict().items()):
        digest.update(key.encode() + value.contiguous().flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()


def _from_timm(name: str) -> Model:
    require("timm", "torch")
    import timm
    from timm.data.config import resolve_model_data_config
    from timm.data.imagenet_info import ImageNetInfo, infer_imagenet_subset
    from timm.data.transforms_factory import create_transform

    address = f"hf-hub:{name}" if "/" in name and ":" not in name else name
    module: Any = timm.create_model(address, pretrained=True)
    settings = resolve_model_data_config(module)  # type: ignore[no-untyped-call]
    channels, height, width = settings["input_size"]
    preprocess: Preprocess
    if (channels, settings["crop_mode"], height) == (3, "center", width) and settings["interpolation"] in (
        "bilinear",
        "bicubic",
    ):
        preprocess = Recipe(
            height,
            math.floor(height / settings["crop_pct"]),
            tuple(settings["mean"]),
            tuple(settings["std"]),
            settings["interpolation"],
        )
    else:
        preprocess = Custom(create_transform(**settings), "timm's own for this model")
    classes, synonyms = module.pretrained_cfg.get("label_names") or [], {}
    if not classes and (subset := infer_imagenet_subset(module)):
        imagenet: Any = ImageNetInfo(subset)
        classes = [imagenet.index_to_description(index) for index in range(imagenet.num_classes())]
        synonyms = {synset: index for index, synset in enumerate(imagenet.label_names())}
    return Model(module, name, _weights_hash(module), f"timm:{name}", classes, synonyms, preprocess)


def _from_transformers(name: str, trusted: bool) -> Model:
    require("transformers", "hf")
    import transformers

    module, loaded = transformers.AutoModelForImageClassification.from_pretrained(
        name, trust_remote_code=trusted, output_loading_info=True
    )
    if loaded["missing_keys"]:
        # transformers would fill them with random numbers.
        raise ValueError(
            f"it has no weights for {sorted(loaded['missing_keys'])[0]}, so it is not a trained classifier"
        )
    processor = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=trusted)

    def prepare(image: Image.Image) -> Any:
        return processor(ImageOps.exif_transpose(image), return_tensors="pt")["pixel_values"][0]

    classes = [module.config.id2label[index] for index in range(module.config.num_labels)]
    classes = [] if classes[0] == "LABEL_0" else classes
    preprocess = Custom(prepare, f"the model's own {type(processor).__name__}")
    return Model(module, name, _weights_hash(module), f"hf:{name}", classes, _imagenet_synsets(classes), preprocess)


def _imagenet_synsets(classes: list[str]) -> dict[str, int]:
    """ImageNet's folders are called n01440764 and so on."""
    if len(classes) != 1000 or not classes[0].startswith("tench"):
        return {}
    from timm.data.imagenet_info import ImageNetInfo

    return {synset: index for index, synset in enumerate(ImageNetInfo().label_names())}  # type: ignore[no-untyped-call]
