"""What to try where --arch is missing or wrong: the common architectures that fit, or the start of a model.py."""

import shlex

import torch

from evalreport.core.errors import EvalReportError
from evalreport.scoring.models.architectures import architecture_named
from evalreport.scoring.models.checkpoints import Weights, plainly_named, under
from evalreport.scoring.models.fitting import HEADS, Fit, fit

# The first weight's name tells the family, so only that family is built.
_TORCHVISION = {
    "conv1.weight": "resnet18 resnet34 resnet50 resnet101 resnet152 resnext50_32x4d resnext101_32x8d wide_resnet50_2",
    "features.0.weight": "alexnet vgg11 vgg16 vgg16_bn vgg19 vgg19_bn squeezenet1_0 squeezenet1_1",
    "features.conv0.weight": "densenet121 densenet161 densenet169 densenet201",
    "features.0.0.weight": (
        "mobilenet_v2 mobilenet_v3_small mobilenet_v3_large efficientnet_b0 efficientnet_b1 efficientnet_b2 "
        "efficientnet_b3 efficientnet_b4 efficientnet_v2_s convnext_tiny convnext_small convnext_base swin_t swin_s "
        "swin_b"
    ),
    "conv_proj.weight": "vit_b_16 vit_b_32 vit_l_16",
}
_TIMM = {
    "conv_stem.weight": (
        "efficientnet_b0 tf_efficientnet_b0 efficientnet_b3 tf_efficientnet_b3 efficientnet_b4 tf_efficientnet_b4 "
        "tf_efficientnetv2_s mobilenetv2_100 mobilenetv3_large_100"
    ),
    "stem.0.weight": "convnext_tiny convnext_small convnext_base",
    "patch_embed.proj.weight": (
        "vit_tiny_patch16_224 vit_small_patch16_224 vit_base_patch16_224 vit_large_patch16_224 "
        "deit_tiny_patch16_224 deit_small_patch16_224 deit_base_patch16_224 swin_tiny_patch4_window7_224"
    ),
}

NO_HEAD = "The weights have no classifier head, so they give features and not classes. Use a fine-tuned model."
_COMMANDS = """\
They fit the commands below. `pretrained` takes the architecture's published size, mean and interpolation. If the \
model was validated with others, give those.
{commands}"""
_MODEL_FILE = """\
If it is a network of your own, describe it in model.py and add --arch model.py:build

    import {imports}

    def build(num_classes):
        {steps}
        return model"""


def suggestions(weights: Weights, file: str, state_key: str | None) -> str:
    """Advice to put under an error."""
    fits = _common_fits(weights)
    fitting = [arch for arch, outcome in fits.items() if not outcome.faults]
    if fitting:
        start = f"evalreport score {shlex.quote(file)} DATA"
        if state_key is not None:
            start += f" --state-key {shlex.quote(state_key)}"
        commands = [f"  {start} --arch {arch} --preprocess pretrained" for arch in fitting]
        return _COMMANDS.format(commands="\n".join(commands))
    for arch, outcome in fits.items():
        if outcome.lacks_only_a_head:
            return NO_HEAD
        if outcome.faulty_parts <= HEADS:
            head = min(outcome.faulty_parts)
            return _with_new_head(arch, head, under(under(plainly_named(weights), outcome.prefix), head))
    return _MODEL_FILE.format(imports="torch", steps=f"model = {_sequence(_without_shared_prefix(weights))}")


def _common_fits(weights: Weights) -> dict[str, Fit]:
    fits = {}
    for arch in _candidates(weights):
        try:
            with torch.device("meta"):
                fits[arch] = fit(weights, architecture_named(arch).sized_for(weights))
        except EvalReportError, NotImplementedError, RuntimeError:
            continue  # advice is no reason to fail: the library may be missing, or too old
    return fits


def _candidates(weights: Weights) -> list[str]:
    candidates = []
    for library, families in (("torchvision", _TORCHVISION), ("timm", _TIMM)):
        for first_weight, names in families.items():
            if any(f".{key}".endswith(f".{first_weight}") for key in weights):
                candidates += [f"{library}:{name}" for name in names.split()]
    return candidates


def _with_new_head(arch: str, head: str, head_weights: Weights) -> str:
    library, _, name = arch.partition(":")
    backbone = f"timm.create_model({name!r})"
    if library == "torchvision":
        backbone = f"torchvision.models.{name}()"
    steps = f"model = {backbone}\n        model.{head} = {_sequence(head_weights)}"
    return _MODEL_FILE.format(imports=f"torch, {library}", steps=steps)


def _without_shared_prefix(weights: Weights) -> Weights:
    weights = plainly_named(weights)
    while all("." in key for key in weights):
        first_parts = {key.partition(".")[0] for key in weights}
        if len(first_parts) != 1:
            break
        weights = under(weights, first_parts.pop())
    return weights


def _sequence(weights: Weights) -> str:
    """Source for numbered linear layers. What lies between them has no weights, so the user fills that in."""
    shapes = {}
    for key, value in weights.items():
        number = key.removesuffix(".weight")
        if number.isdecimal() and value.ndim == 2:
            shapes[int(number)] = value.shape
    if not shapes:
        return "...  # as in your training script"
    last = max(shapes)
    layers = []
    for place in range(last + 1):
        if place not in shapes:
            layers.append("...")
            continue
        outputs, inputs = shapes[place]
        layers.append(f"torch.nn.Linear({inputs}, {'num_classes' if place == last else outputs})")
    return f"torch.nn.Sequential({', '.join(layers)})  # each ... is your ReLU, Dropout or the like"
