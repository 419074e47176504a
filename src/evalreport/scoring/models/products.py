"""Matrix products by oneDNN, for text classifiers on an x86 processor.

torch gives a linear layer's product to MKL, which takes twice as long on AMD's processors. Both work in float32.
"""

import torch


class _OneDnnLinear(torch.nn.Linear):
    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        if tokens.device.type != "cpu" or tokens.dtype != torch.float32:
            return super().forward(tokens)
        outputs: torch.Tensor = super().forward(tokens.to_mkldnn()).to_dense()
        return outputs


def multiply_with_onednn(classifier: torch.nn.Module) -> None:
    """Changes the classifier's linear layers in place. They keep their weights."""
    has_both = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    if not has_both:
        return
    for part in classifier.modules():
        if type(part) is torch.nn.Linear:
            part.__class__ = _OneDnnLinear
