"""A loaded model, whatever form it came in."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import torch

from evalreport.core.provenance import Note
from evalreport.scoring.models.stored_classes import StoredClasses
from evalreport.scoring.preprocess import Preprocess

SMALLEST_GRAPH_BATCH = 2  # an export assumes at least this many of a size that may vary


@dataclass(frozen=True, kw_only=True)
class Model:
    """A module, and all that its file or library says about how to use it."""

    module: torch.nn.Module
    name: str
    sha256: str
    notes: tuple[Note, ...]  # how it was loaded
    classes: StoredClasses = field(default_factory=StoredClasses)

    preprocess: Preprocess | None = None  # published with these very weights, and so used unasked
    pretrained: Preprocess | None = None  # published for the architecture, which training may not have kept
    takes_text: bool = False
    tokenizer: Any = None
    is_plain_encoder: bool = False  # padding leaves its answers alone, and a call leaves the model alone
    gives_logits: bool = False  # known from its library; otherwise its outputs must tell
    problem_type: str | None = None  # as transformers names it

    fixed_batch: int | None = None  # the only size that an exported graph takes
    is_graph: bool = False  # so eval() may be unable to switch it out of training
    is_borrowed: bool = False  # the caller's own object, which must be left as it was

    def first_layer_width(self, dimensions: int) -> int | None:
        """How many inputs the first layer takes whose weights have so many dimensions: 2 if linear, 4 for images.

        Class tokens and position embeddings often come earlier, and are not called `weight`.
        """
        for name, weights in self.module.named_parameters():
            if name.endswith("weight") and weights.ndim == dimensions:
                return weights.shape[1]
        return None


def loaded_from(form: str) -> Note:
    """The note that says what form the model came in."""
    return Note("model-form", {"form": form})


def weights_hash(module: torch.nn.Module) -> str:
    """For a model that is not one file: the SHA-256 of its weights and their names."""
    digest = hashlib.sha256()
    for key, value in sorted(module.state_dict().items()):
        if torch.is_tensor(value) and not value.is_quantized:
            content = value.cpu().to_dense().contiguous().flatten().view(torch.uint8)
            digest.update(key.encode())
            digest.update(content.numpy().data)
    return digest.hexdigest()
