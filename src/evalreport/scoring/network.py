"""The model on its device, in evaluation mode."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from evalreport.core.errors import InputError
from evalreport.core.options import ScoringOptions
from evalreport.scoring import devices, tensors
from evalreport.scoring.class_scores import OutputKeyError, class_scores
from evalreport.scoring.libraries import cause_of
from evalreport.scoring.models.model import SMALLEST_GRAPH_BATCH, Model
from evalreport.scoring.tensors import Inputs

_WARM_UP_CASES = 2  # one would hide which dimension is the batch's
_MOST_DRIFT = 1e-3  # of a case's largest output, between batches; rounding stays far below it


class Network:
    """Gives a row of outputs for each case in a batch."""

    def __init__(self, model: Model, device: torch.device, precision: torch.dtype, output_key: str | None) -> None:
        self.model = model
        self.device = device
        self.precision = precision
        self._output_key = output_key
        self._layout = torch.contiguous_format

    @property
    def is_half(self) -> bool:
        """Whether it runs in 16 bits."""
        return self.precision in (torch.float16, torch.bfloat16)

    def __call__(self, inputs: Inputs) -> torch.Tensor:
        cases = tensors.case_count(inputs)
        size = self.model.fixed_batch or cases
        if self.model.is_graph and self.model.fixed_batch is None:
            size = max(cases, SMALLEST_GRAPH_BATCH)
        if size == cases:
            return self._forward(inputs)
        parts = [self._forward(tensors.resized(inputs, start, size)) for start in range(0, cases, size)]
        return torch.cat(parts)[:cases]

    def accepts(self, inputs: Inputs) -> bool:
        """Whether the model gives class scores for these inputs."""
        try:
            self(inputs)
        except OutputKeyError:
            raise
        except InputError:
            return False
        return True

    def on_device(self, tensor: torch.Tensor) -> torch.Tensor:
        """The tensor where the model is, and in its precision."""
        return devices.moved(tensor, self.device, self.precision)

    def warm_up(self, inputs: Inputs) -> tuple[int, str | None]:
        """Gives the number of outputs and the operation that made them, and picks the faster memory layout."""
        if torch.is_tensor(inputs):
            inputs = inputs[:_WARM_UP_CASES]
        if self.model.is_graph:
            self._refuse_training(inputs)
        with _Operations() as operations:
            first_outputs = self._forward(self._fitted(inputs))
        is_images = torch.is_tensor(inputs) and inputs.ndim == 4
        if is_images and not self.model.is_graph and not self.model.is_borrowed:
            self._set_layout(torch.channels_last)
            if not self.accepts(inputs):  # a `view` in the model needs the usual layout
                self._set_layout(torch.contiguous_format)
        return first_outputs.shape[1], operations.that_made(first_outputs)

    def _fitted(self, inputs: Inputs) -> Inputs:
        """The first cases, as a batch of a size that a graph takes."""
        if not self.model.is_graph:
            return inputs
        return tensors.resized(inputs, 0, self.model.fixed_batch or SMALLEST_GRAPH_BATCH)

    def _forward(self, inputs: Inputs) -> torch.Tensor:
        inputs = tensors.mapped(inputs, self._ready)
        try:
            if isinstance(inputs, dict):
                outputs = self.model.module(**inputs)
            else:
                outputs = self.model.module(*tensors.tensors_of(inputs))
        except Exception as error:
            shape = tuple(tensors.tensors_of(inputs)[0].shape)
            raise InputError(
                f"{self.model.name} failed on a batch of shape {shape}. {cause_of(error)}\n{self._advice(error)}"
            ) from error
        return class_scores(outputs, tensors.case_count(inputs), self._output_key, self.model.name)

    def _advice(self, error: Exception) -> str:
        if isinstance(error, torch.OutOfMemoryError):
            return "Lower --batch-size."
        advice = "Check that the inputs are as in training: --preprocess for images, --features for a table."
        if self.is_half and not self.model.is_borrowed:
            return f"Run it without --half, which not every model takes. {advice}"
        return advice

    def _ready(self, tensor: torch.Tensor) -> torch.Tensor:
        tensor = self.on_device(tensor)
        if tensor.ndim == 4:
            return tensor.contiguous(memory_format=self._layout)
        return tensor.contiguous()

    def _set_layout(self, layout: torch.memory_format) -> None:
        self._layout = layout
        for weights in self.model.module.parameters():
            if weights.ndim == 4:
                weights.data = weights.data.contiguous(memory_format=layout)

    def _refuse_training(self, inputs: Inputs) -> None:
        """In training mode, dropout or batch statistics make a case's output depend on more than that case."""
        first = tensors.resized(inputs, 0, 1)
        batches = [_in_company(first, 0.5), _in_company(first, -2)]
        answers = [self(batch)[0].float() for batch in batches * 2]
        drift = max((answer - answers[0]).abs().max() for answer in answers)
        if drift > _MOST_DRIFT * answers[0].abs().max():
            raise InputError(
                f"{self.model.name} was traced or exported in training mode, so its answers vary.\n"
                "Call model.eval(), and save it again."
            )


def _in_company(case: Inputs, scale: float) -> Inputs:
    """The case, and after it a different one. Whole numbers may be tokens, which are left as they are."""

    def with_another(tensor: torch.Tensor) -> torch.Tensor:
        if tensor.is_floating_point():
            return torch.cat([tensor, tensor * scale + 1])
        return torch.cat([tensor, tensor])

    return tensors.mapped(case, with_another)


@contextmanager
def running(model: Model, device: torch.device, options: ScoringOptions) -> Iterator[Network]:
    """The model ready to be called, without gradients. A borrowed one is afterwards as it was."""
    if model.is_borrowed:
        own_device, own_precision = _placement(model.module)
        if options.device in ("auto", own_device.type):
            device = own_device
        if options.half or device != own_device or model.is_graph:
            model = replace(model, module=copy.deepcopy(model.module), is_borrowed=False)
    if model.is_borrowed:
        precision = own_precision
    else:
        precision = devices.chosen_precision(model.module, device, options.half)
        model.module.to(precision).to(device)
    with _evaluating(model.module), torch.no_grad(), devices.true_float32():
        yield Network(model, device, precision, options.output_key)


def _placement(module: torch.nn.Module) -> tuple[torch.device, torch.dtype]:
    """Where the module takes its input, and in what precision."""
    for weights in chain(module.parameters(), module.buffers()):
        if weights.is_floating_point():
            return weights.device, weights.dtype
    return torch.device("cpu"), torch.float32


@contextmanager
def _evaluating(module: torch.nn.Module) -> Iterator[None]:
    """Each part gets its own mode back, since fine-tuning often freezes some."""
    modes = [(part, part.training) for part in module.modules()]
    was_training = module.training
    with suppress(NotImplementedError):  # an exported program has no modes
        module.eval()
    try:
        yield
    finally:
        with suppress(NotImplementedError):
            module.train(was_training)  # which a module may override, to undo what eval() did
        for part, is_training in modes:
            part.training = is_training


class _Operations(TorchDispatchMode):
    """Notes which operation wrote each tensor, also inside TorchScript and exported graphs."""

    _RESHAPING = ("reshape", "flatten", "_unsafe_view")

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._by_storage: dict[int, str] = {}

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        made = func(*args, **(kwargs or {}))
        name = func.overloadpacket.__name__
        is_dense = torch.is_tensor(made) and made.layout == torch.strided
        if is_dense and not func.is_view and name not in self._RESHAPING:
            self._by_storage[made.untyped_storage().data_ptr()] = name.strip("_")
        return made

    def that_made(self, tensor: torch.Tensor) -> str | None:
        return self._by_storage.get(tensor.untyped_storage().data_ptr())
