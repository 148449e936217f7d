"""Padding that lets a network take any image size."""

from torch import Tensor
from torch.nn.functional import pad


def pad_to_multiple(image: Tensor, multiple: int) -> Tensor:
    """Add zeros, a normalised image's mean, below and to the right."""
    height, width = image.shape[-2:]
    # No negative operands: runtimes disagree on how those are rounded.
    rows = (height + multiple - 1) // multiple * multiple - height
    columns = (width + multiple - 1) // multiple * multiple - width
    return pad(image, [0, columns, 0, rows])
