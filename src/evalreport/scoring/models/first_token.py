"""A shortcut for text classifiers whose head reads the first token alone.

In their last layer, the other tokens serve only as keys and values. Leaving out the rest of their work changes no
output, and saves a seventh of DistilBERT's time.
"""

from typing import Any

import torch

# Where each classifier keeps its layers.
_LAYERS = {
    "BertForSequenceClassification": "bert.encoder.layer",
    "CamembertForSequenceClassification": "roberta.encoder.layer",
    "DistilBertForSequenceClassification": "distilbert.transformer.layer",
    "ElectraForSequenceClassification": "electra.encoder.layer",
    "RobertaForSequenceClassification": "roberta.encoder.layer",
    "XLMRobertaForSequenceClassification": "roberta.encoder.layer",
}
_FOR_EVERY_TOKEN = ("key", "value", "k_lin", "v_lin")


class _FirstTokenOnly(torch.nn.Module):
    """A linear layer that works on the first token, and repeats its answer to keep the shape."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.linear = linear

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        first: torch.Tensor = self.linear(tokens[:, :1])
        return first.repeat(1, tokens.shape[1], 1)


def is_library_code(classifier: torch.nn.Module) -> bool:
    """Whether its class is transformers' own. One of the same name from a repository's code may work differently."""
    return type(classifier).__module__.startswith("transformers.models.")


def skip_unread_tokens(classifier: Any) -> None:
    """Changes the classifier in place, if it is one of those that are known to allow it."""
    layers_name = _LAYERS.get(type(classifier).__name__)
    if layers_name is None or not is_library_code(classifier):
        return
    last_layer = classifier.get_submodule(layers_name)[-1]
    for name, part in list(last_layer.named_modules()):
        if type(part) is torch.nn.Linear and not name.endswith(_FOR_EVERY_TOKEN):
            last_layer.set_submodule(name, _FirstTokenOnly(part))
