"""Programs that `torch.export` saved, which fix their device and may fix their batch size."""

import io
import re
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import torch
from torch.export import ExportedProgram
from torch.export.passes import move_to_device_pass

from evalreport.scoring.models.model import SMALLEST_GRAPH_BATCH

_ACCELERATOR = re.compile(rb'\{"type": ?"(?:cuda|mps|xpu)", ?"index": ?\w+\}')
_CPU = b'{"type": "cpu", "index": null}'

_LARGEST_FREE_BATCH = 4096  # the most that we send unasked
_BATCH_WITHIN_LIMITS = 32


def load_exported(path: Path, device: torch.device) -> ExportedProgram:
    """The program on the device, wherever it was exported."""
    with _on_cpu(path) as stream:
        program = torch.export.load(stream)
    return move_to_device_pass(program, device)


def fixed_batch_size(program: Any) -> int | None:
    """The batch size that the program must be given, or None where it takes any."""
    first_input = program.graph_signature.user_inputs[0]
    node = next(node for node in program.graph.nodes if node.name == first_input)
    size = node.meta["val"].shape[0]
    if isinstance(size, int):
        return size
    allowed = program.range_constraints[size.node.expr]
    if allowed.lower <= SMALLEST_GRAPH_BATCH and allowed.upper >= _LARGEST_FREE_BATCH:
        return None
    return int(min(max(allowed.lower, _BATCH_WITHIN_LIMITS), allowed.upper))


def _on_cpu(path: Path) -> BinaryIO:
    """`torch.export.load` has no `map_location`, and fails where the saved device is absent. So it gets a copy."""
    with zipfile.ZipFile(path) as archive:
        descriptions = [name for name in archive.namelist() if name.endswith(".json")]
        if not any(_ACCELERATOR.search(archive.read(name)) for name in descriptions):
            return path.open("rb")
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as rewritten:
            for name in archive.namelist():
                content = archive.read(name)
                if name in descriptions:
                    content = _ACCELERATOR.sub(_CPU, content)
                elif name.endswith(".pt") and content:
                    content = _tensors_on_cpu(content)
                rewritten.writestr(name, content)
    copy.seek(0)
    return copy


def _tensors_on_cpu(content: bytes) -> bytes:
    """The sample inputs and, in older archives, the weights. A program is loaded only if it is trusted."""
    tensors = torch.load(io.BytesIO(content), map_location="cpu", weights_only=False)
    saved = io.BytesIO()
    torch.save(tensors, saved)
    return saved.getvalue()
