"""From logits to probabilities."""

import torch
from torch import Tensor

from retina_monai.errors import InputError


def activate(logits: Tensor, activation: str) -> Tensor:
    """Probabilities from one logit per class; ``"softmax"`` adds a background logit of zero."""
    if activation == "sigmoid":
        return logits.sigmoid()
    if activation == "softmax":
        return with_background(logits).softmax(dim=1)[:, 1:]
    raise InputError(f"activation must be 'sigmoid' or 'softmax', got {activation!r}.")


def with_background(logits: Tensor) -> Tensor:
    """Put a logit of zero first. A softmax ignores shifts, so this loses no generality."""
    return torch.cat([torch.zeros_like(logits[:, :1]), logits], dim=1)
