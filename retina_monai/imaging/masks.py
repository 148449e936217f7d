"""Masks as public sets and drawing tools save them."""

from pathlib import Path

import numpy as np
from PIL import Image


def read_mask(path: str | Path) -> np.ndarray:
    """A mask of one class, as bool (height, width)."""
    with Image.open(path) as image:
        if image.mode == "P":
            colours = np.array(image.getpalette(), np.uint8).reshape(-1, 3)
            return (colours.max(axis=1) > 127)[np.asarray(image)]
        rgb = np.asarray(image.convert("RGB"))
    level = np.maximum(np.maximum(rgb[..., 0], rgb[..., 1]), rgb[..., 2])
    return level > level.max() // 2


def read_lesion_map(path: str | Path) -> np.ndarray:
    """A label map with the values of ``lesions.png``, as uint8 (height, width)."""
    with Image.open(path) as image:
        return np.array(image)
