"""The network that --arch names, built for as many classes as the weights have."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
lazy import timm
lazy from torchvision import models

from evalreport.core.errors import InputError, nearest
from evalreport.scoring import user_code
from evalreport.scoring.libraries import require
from evalreport.scoring.models.checkpoints import Weights
from evalreport.scoring.models.fitting import fit
from evalreport.scoring.preprocess import Preprocess, torchvision_preprocess

_TRIAL_CLASSES = 1009  # a prime, so that no other layer has this size by chance
_CLASS_COUNT_PARAMETERS = ("num_classes", "n_classes")
# torchvision rescales the input of these two if they were built with its weights, and their own weights do not tell.
_RESCALED_IF_PRETRAINED = ("googlenet", "inception_v3")
_FROM_SCRATCH = "scratch"


@dataclass(frozen=True)
class Architecture:
    """A way to build a network."""

    build: Callable[[int], torch.nn.Module]  # from the number of classes
    pretrained: Preprocess | None = None  # where the network itself does not tell
    is_from_library: bool = True  # so it gives logits, and can be tried without memory for its weights

    def sized_for(self, weights: Weights) -> torch.nn.Module:
        """A trial build shows which layer depends on the number of classes, and the weights give its size."""
        trial = self._trial()
        saved = fit(weights, trial).state
        count = _TRIAL_CLASSES
        for key, own in trial.state_dict(keep_vars=True).items():
            if key in saved and _is_by_class(own) and saved[key].ndim > 0:
                count = len(saved[key])
        if count == _TRIAL_CLASSES and not self.is_from_library:
            return trial
        return self.build(count)

    def _trial(self) -> torch.nn.Module:
        if self.is_from_library:
            try:
                with torch.device("meta"):
                    return self.build(_TRIAL_CLASSES)
            except NotImplementedError, RuntimeError:
                pass  # RegNet, for one, works out its widths with tensors
        return self.build(_TRIAL_CLASSES)


def _is_by_class(trial_weights: torch.Tensor) -> bool:
    return not torch.nn.parameter.is_lazy(trial_weights) and trial_weights.shape[:1] == (_TRIAL_CLASSES,)


def architecture_named(arch: str, hyper_parameters: Mapping[str, Any] | None = None) -> Architecture:
    """`hyper_parameters` are those that a Lightning checkpoint holds."""
    library, _, name = arch.partition(":")
    if library == "torchvision":
        return _from_torchvision(name)
    if library == "timm":
        return _from_timm(name)
    return _from_user(arch, hyper_parameters or {})


def _from_torchvision(name_and_tag: str) -> Architecture:
    """A tag, as in `resnet50.IMAGENET1K_V1`, names the published weights that training started from."""
    require("torchvision", "torch")
    name, _, tag = name_and_tag.partition(".")
    classifiers = models.list_models(models)
    if name not in classifiers:
        raise InputError(f"torchvision has no classifier {name!r}.{nearest(name, classifiers)}")
    published = models.get_model_weights(name).__members__
    if tag not in ("", _FROM_SCRATCH, *published):
        raise InputError(f"torchvision's {name} has no weights called {tag!r}. It has {', '.join(published)}.")
    preprocess = torchvision_preprocess(published.get(tag, published["DEFAULT"]))

    settings: dict[str, Any] = {}
    if name.startswith("vit_") and tag in published:
        settings["image_size"] = preprocess.size
    if name in _RESCALED_IF_PRETRAINED:
        if not tag:
            raise InputError(
                f"{name}'s weights do not say whether it was built with transform_input. Say how training began:\n"
                f"  --arch torchvision:{name}.IMAGENET1K_V1   from torchvision's weights, with transform_input\n"
                f"  --arch torchvision:{name}.{_FROM_SCRATCH}         from random weights, without it"
            )
        settings = {"transform_input": tag != _FROM_SCRATCH, "aux_logits": False, "init_weights": False}
    return Architecture(lambda count: models.get_model(name, num_classes=count, **settings), preprocess)


def _from_timm(name: str) -> Architecture:
    require("timm", "torch")
    if not timm.is_model(name):
        raise InputError(f"timm has no model {name!r}.{nearest(name, timm.list_models())}")
    return Architecture(lambda count: timm.create_model(name, num_classes=count))


def _from_user(arch: str, hyper_parameters: Mapping[str, Any]) -> Architecture:
    function = user_code.callable_of(arch, "--arch")
    if isinstance(function, torch.nn.Module):
        return Architecture(lambda _: function, is_from_library=False)
    parameters = inspect.signature(function).parameters
    settings = {}
    if hasattr(function, "load_from_checkpoint"):
        settings = _accepted(hyper_parameters, parameters)
    counts = [name for name in _class_count_parameters(parameters, settings) if name not in settings]

    def build(count: int) -> torch.nn.Module:
        network = function(**settings, **dict.fromkeys(counts, count))
        if not isinstance(network, torch.nn.Module):
            raise TypeError(f"it returns {type(network).__name__}, and not a torch module")
        return network

    return Architecture(build, is_from_library=False)


def _accepted(hyper_parameters: Mapping[str, Any], parameters: Mapping[str, inspect.Parameter]) -> dict[str, Any]:
    """A LightningModule is built as Lightning would build it, with the arguments that it was trained with."""
    if any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values()):
        return dict(hyper_parameters)
    return {name: value for name, value in hyper_parameters.items() if name in parameters}


def _class_count_parameters(parameters: Mapping[str, inspect.Parameter], settings: Mapping[str, Any]) -> list[str]:
    """Those named for it, or else the first that has no value yet."""
    named = [name for name in parameters if name in _CLASS_COUNT_PARAMETERS]
    if named:
        return named
    for name, parameter in parameters.items():
        is_required = parameter.default is parameter.empty and parameter.kind == parameter.POSITIONAL_OR_KEYWORD
        if is_required and name not in settings:
            return [name]
    return []
