"""A model that is one file."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import torch
lazy from safetensors import safe_open
lazy from torch.jit._serialization import load as load_torchscript  # `torch.jit.load` went in torch 2.16

from evalreport.core.errors import InputError, UsageError
from evalreport.core.files import Source
from evalreport.core.options import ScoringOptions
from evalreport.core.provenance import EXAMPLES, Note
from evalreport.scoring import user_code
from evalreport.scoring.libraries import cause_of, require
from evalreport.scoring.models import graphs, pickles
from evalreport.scoring.models.architectures import architecture_named
from evalreport.scoring.models.checkpoints import WeightsChoice, chosen_weights, joined, several_sets_error
from evalreport.scoring.models.fitting import Fit, fit
from evalreport.scoring.models.formats import ModelFormat, format_of
from evalreport.scoring.models.model import Model, loaded_from
from evalreport.scoring.models.stored_classes import stored_classes
from evalreport.scoring.models.suggestions import NO_HEAD, suggestions
from evalreport.scoring.preprocess import timm_preprocess
from evalreport.words.labels import listed

_KEYS_SHOWN = 3  # of each kind of mismatch


def from_file(path: Path, options: ScoringOptions, device: torch.device) -> Model:
    """Loads the file in whichever format it has."""
    source = Source.at(path)
    sha256 = source.sha256()
    model_format = format_of(path)
    if model_format in (ModelFormat.TORCHSCRIPT, ModelFormat.EXPORTED):
        model = _from_graph(path, model_format, options, device)
    else:
        model = _from_checkpoint(path, model_format, options)
    return replace(model, name=PurePath(source.name).stem, sha256=sha256)


def _unnamed(module: torch.nn.Module, *notes: Note, **details: Any) -> Model:
    return Model(module=module, name="", sha256="", notes=notes, **details)


def _from_graph(path: Path, model_format: ModelFormat, options: ScoringOptions, device: torch.device) -> Model:
    form = model_format.value
    if not options.trust_model:
        raise pickles.NeedsTrustError(path.name, f"is {form}, which can")
    if options.state_key is not None:
        raise UsageError(f"--state-key chooses among a checkpoint's weights, and {path.name} is {form}.")
    if model_format is ModelFormat.TORCHSCRIPT:
        # Only loading moves a graph's constants, which in a frozen one are its weights. MPS could not load float64.
        home = device if device.type == "cuda" else "cpu"
        module = load_torchscript(path, map_location=home)  # type: ignore[no-untyped-call]
        module.eval()  # a frozen module has no `training` until it is set
        attributes = {name: getattr(module, name, None) for name in ("classes", "class_names", "class_to_idx")}
        return _unnamed(module, loaded_from(form), classes=stored_classes(attributes), is_graph=True)
    program = graphs.load_exported(path, device)
    return _unnamed(program.module(), loaded_from(form), fixed_batch=graphs.fixed_batch_size(program), is_graph=True)


def _from_checkpoint(path: Path, model_format: ModelFormat, options: ScoringOptions) -> Model:
    if model_format is ModelFormat.SAFETENSORS:
        saved, settings = _read_safetensors(path)
    else:
        saved = settings = _unpickled(path, options)
    choice = chosen_weights(saved, options.state_key, path.name)
    if isinstance(choice.held, torch.nn.Module):
        model = _whole_module(choice.held, choice.key)
    else:
        model = _built(path, model_format, choice, _hyper_parameters(saved), options)

    classes = stored_classes(settings)
    if not classes.names and classes.doubt is None:
        classes = replace(stored_classes(model.module), other_lists=classes.other_lists)
    return replace(model, classes=classes, pretrained=model.pretrained or timm_preprocess(model.module))


def _read_safetensors(path: Path) -> tuple[dict[str, torch.Tensor], dict[str, str]]:
    """The weights, and the text in the file's header."""
    require("safetensors", "torch")
    reader: Any = safe_open
    with reader(path, framework="pt") as file:
        keys = file.keys()
        return {key: file.get_tensor(key) for key in keys}, file.metadata() or {}


def _unpickled(path: Path, options: ScoringOptions) -> Any:
    try:
        return pickles.load_safely(path)
    except pickles.NeedsTrustError:
        if not options.trust_model:
            raise
    script = None
    if options.arch is not None and not options.arch.startswith(("torchvision:", "timm:")):
        script = user_code.module_of(options.arch, "--arch")
    return pickles.load_trusted(path, script)


def _hyper_parameters(checkpoint: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that a LightningModule was built with."""
    settings = checkpoint.get("hyper_parameters")
    if not isinstance(settings, Mapping):
        return {}
    return pickles.with_real_arrays(settings)


def _whole_module(module: torch.nn.Module, key: str) -> Model:
    if isinstance(module, torch.nn.DataParallel):
        module = module.module
    return _unnamed(module, loaded_from("a whole saved module"), *_key_notes(key))


def _built(
    path: Path,
    model_format: ModelFormat,
    choice: WeightsChoice,
    hyper_parameters: Mapping[str, Any],
    options: ScoringOptions,
) -> Model:
    """The network that --arch names, with the chosen weights in it."""
    weights = choice.held
    assert isinstance(weights, Mapping)
    if options.arch is None:
        advice = _folder_advice(path) or suggestions(weights, str(path), options.state_key)
        raise InputError(f"{path.name} holds weights, but not the network that they belong to.\n{advice}")
    architecture = architecture_named(options.arch, hyper_parameters)
    try:
        module = architecture.sized_for(weights)
    except Exception as error:
        raise InputError(f"--arch {options.arch} could not be built. {cause_of(error)}") from error

    outcome = fit(weights, module)
    if outcome.faults:
        advice = _mismatch_advice(outcome, choice) or suggestions(weights, str(path), options.state_key)
        raise InputError(f"{path.name} does not fit --arch {options.arch}.\n{_fault_lines(outcome)}\n{advice}")
    is_settled = choice.is_told and not outcome.prefix
    if outcome.rival_prefixes and not is_settled:
        prefixes = [outcome.prefix, *outcome.rival_prefixes]
        raise several_sets_error(path.name, [joined(choice.key, prefix) for prefix in prefixes])
    state = module.state_dict()  # which carries the layers' versions, and the counters that a file may lack
    state.update(outcome.state)
    module.load_state_dict(state)

    notes = [loaded_from(f"{model_format.value}, as {PurePath(options.arch).name}")]
    notes += _key_notes(joined(choice.key, outcome.prefix))
    if outcome.unused:
        notes.append(Note("unused-weights", {"keys": outcome.unused[:EXAMPLES], "count": len(outcome.unused)}))
    return _unnamed(module, *notes, pretrained=architecture.pretrained, gives_logits=architecture.is_from_library)


def _key_notes(key: str) -> list[Note]:
    if not key:
        return []
    return [Note("state-key", {"key": key})]


def _fault_lines(outcome: Fit) -> str:
    lines = [f"{len(keys)} {kind}: {listed(keys, _KEYS_SHOWN)}" for kind, keys in outcome.faults.items()]
    return "\n".join(lines)


def _mismatch_advice(outcome: Fit, choice: WeightsChoice) -> str | None:
    """Where only the head is missing, or the whole network is there and other layers lie beside it."""
    if outcome.lacks_only_a_head:
        return NO_HEAD
    if outcome.missing or outcome.misshapen or not outcome.prefix:
        return None
    if any(key.startswith(f"{outcome.prefix}.") for key in outcome.unexpected):
        return None
    return (
        "If those layers are part of the model, name the class that holds them all: --arch model.py:Net.\n"
        f"If they served only in training, add --state-key {joined(choice.key, outcome.prefix)}"
    )


def _folder_advice(path: Path) -> str | None:
    """Where the file is part of what `save_pretrained` wrote."""
    configuration = path.with_name("config.json")
    if path.stem in ("model", "pytorch_model") and configuration.is_file():
        return f"Give its folder as the model: evalreport score {path.parent} DATA"
    return None
