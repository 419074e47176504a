"""Which weights in a checkpoint are the model's. Where it holds rivals, such as an average, the user chooses."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch

from evalreport.core.errors import InputError

Weights = Mapping[str, torch.Tensor]
Held = torch.nn.Module | Weights

TOP_LEVEL = "."  # the --state-key of weights that lie under no key

_USUAL_KEYS = ("state_dict", "model_state_dict", "model_state", "model", "net", "network", "weights", "module")
_NOT_THE_MODEL = re.compile(r"optim|^opt$|sched|scaler|loss|criteri|hyper_parameters", re.IGNORECASE)
_AVERAGE = re.compile(r"(?<![a-z])(?:ema|swa|avg|averaged?|shadow)(?![a-z])", re.IGNORECASE)
_LISTED_AVERAGE = "shadow_params"  # where torch_ema and diffusers keep theirs, in order and without names
_RUNNING_STATISTICS = ("running_mean", "running_var", "num_batches_tracked")
_WRAPPERS = ("module", "_orig_mod")  # what DataParallel, AveragedModel and torch.compile put in a weight's name
_DEEPEST = 3  # as in checkpoint["callbacks"]["EMA"]["state_dict"]


@dataclass(frozen=True)
class WeightsChoice:
    """The module or the weights that are to be scored."""

    held: Held
    key: str  # where they lie in the checkpoint; empty for the top level
    is_told: bool  # by --state-key


def chosen_weights(saved: Any, state_key: str | None, file: str) -> WeightsChoice:
    """What --state-key names, or else the only weights that could be meant."""
    sets = _weight_sets(saved, "", _DEEPEST)
    if not sets:
        raise InputError(f"{file} holds no weights. Save the model's with torch.save(model.state_dict(), path).")
    sets |= _completed_averages(sets)
    if state_key is not None:
        return _told_choice(sets, state_key, file)
    rivals = _rivals(sets)
    if len(rivals) > 1:
        raise several_sets_error(file, rivals)
    return WeightsChoice(sets[rivals[0]], rivals[0], is_told=False)


def several_sets_error(file: str, keys: list[str]) -> InputError:
    """The error that asks for --state-key."""
    choices = "\n".join(f"  --state-key {key or TOP_LEVEL}" for key in keys)
    return InputError(f"{file} holds several sets of weights, which may score differently. Choose one:\n{choices}")


def unwrapped(key: str) -> str:
    """A weight's name without the parts that wrappers add."""
    return ".".join(part for part in key.split(".") if part not in _WRAPPERS)


def joined(*parts: str) -> str:
    """Keys and prefixes as one --state-key."""
    return ".".join(filter(None, parts))


def under(weights: Weights, prefix: str) -> dict[str, torch.Tensor]:
    """The weights whose names start with the prefix, without it."""
    if not prefix:
        return dict(weights)
    start = prefix + "."
    return {key.removeprefix(start): value for key, value in weights.items() if key.startswith(start)}


def plainly_named(weights: Weights) -> Weights:
    """The weights by their unwrapped names, unless two would then share one."""
    renamed = {unwrapped(key): value for key, value in weights.items()}
    return renamed if len(renamed) == len(weights) else weights


def are_equal(first: Weights, second: Weights) -> bool:
    """Whether two sets hold the same values in the same order, whatever their names."""
    if len(first) != len(second):
        return False
    return all(map(torch.equal, first.values(), second.values(), strict=True))


def _weight_sets(value: Any, key: str, depth: int) -> dict[str, Held]:
    """Every module and state dict in the value, by the keys that lead to it."""
    if isinstance(value, torch.nn.Module):
        return {key: value}
    if not isinstance(value, Mapping):
        return {}
    sets: dict[str, Held] = {}
    for inner_key, inner in value.items():
        if depth > 0 and not _NOT_THE_MODEL.search(str(inner_key)):
            sets |= _weight_sets(inner, joined(key, str(inner_key)), depth - 1)
    tensors = {str(name): tensor for name, tensor in value.items() if torch.is_tensor(tensor)}
    has_layers = any(name.endswith(".weight") for name in tensors)
    has_arrays = any(tensor.is_floating_point() and tensor.ndim > 0 for tensor in tensors.values())
    listed = value.get(_LISTED_AVERAGE)
    if isinstance(listed, list | tuple) and listed and all(map(torch.is_tensor, listed)):
        sets[key] = {f"{_LISTED_AVERAGE}.{place}": tensor for place, tensor in enumerate(listed)}
    if has_layers or (has_arrays and not sets):
        sets[key] = tensors
    return sets


def _completed_averages(sets: dict[str, Held]) -> dict[str, Held]:
    """An average is often of the trained parameters alone, and is used with the rest of the model's weights."""
    usual = next((key for key in _USUAL_KEYS if key in sets), None)
    if usual is None:
        return {}
    main = _weights_of(sets[usual])
    completed: dict[str, Held] = {}
    for key, held in sets.items():
        if isinstance(held, torch.nn.Module):
            continue
        is_listed = f"{_LISTED_AVERAGE}.0" in held
        if is_listed:
            held = _named_as_in(main, held)
        if (is_listed or _AVERAGE.search(key)) and held.keys() <= main.keys():
            completed[key] = {**main, **held}
    return completed


def _named_as_in(main: Weights, listed: Weights) -> Weights:
    """The listed tensors under the parameters' names, if they have just those shapes. Else they stay as they are."""
    names = [name for name in main if not name.endswith(_RUNNING_STATISTICS)]
    if [main[name].shape for name in names] != [tensor.shape for tensor in listed.values()]:
        return listed
    return dict(zip(names, listed.values(), strict=True))


def _told_choice(sets: dict[str, Held], state_key: str, file: str) -> WeightsChoice:
    """The key leads through the checkpoint, and may go on into the weights' names, as `state_dict.ema` does."""
    wanted = state_key.strip(".")
    if wanted in sets:
        return WeightsChoice(sets[wanted], wanted, is_told=True)
    for key, held in sets.items():
        if isinstance(held, torch.nn.Module):
            continue
        prefix = wanted.removeprefix(f"{key}.")
        weights = under(plainly_named(held), prefix) or under(held, prefix)
        if weights:
            return WeightsChoice(weights, joined(key, prefix), is_told=True)
    known = ", ".join(key or TOP_LEVEL for key in sets)
    raise InputError(f"{file} has no weights under --state-key {state_key}. It has them under: {known}")


def _rivals(sets: dict[str, Held]) -> list[str]:
    """The key that custom points to, and each other one that holds different weights for the same network."""
    usual = [key for key in _USUAL_KEYS if key in sets]
    networks = [key for key in sets if _matrix_shapes(sets[key])]
    if not usual:
        return networks or list(sets)
    main = sets[usual[0]]
    rivals = usual[:1]
    for key in networks:
        could_replace = _matrix_shapes(sets[key]) >= _matrix_shapes(main) or _AVERAGE.search(key) is not None
        if key != usual[0] and could_replace and not are_equal(_weights_of(sets[key]), _weights_of(main)):
            rivals.append(key)
    return rivals


def _weights_of(held: Held) -> Weights:
    if isinstance(held, torch.nn.Module):
        return held.state_dict()
    return held


def _matrix_shapes(held: Held) -> set[torch.Size]:
    return {tensor.shape for tensor in _weights_of(held).values() if tensor.ndim > 1}
