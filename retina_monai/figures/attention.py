"""Where RTNet looks, for one point of a photograph: the paper's Figures 6 and 7."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from retina_monai.errors import InputError
from retina_monai.imaging.field import find_field
from retina_monai.imaging.preprocessing import Preprocessing, normalised
from retina_monai.inference.picture_network import PictureNetwork
from retina_monai.model_spec import TORCH_WEIGHTS, ModelSpec
from retina_monai.networks import RTNet
from retina_monai.networks.rtnet.attention_maps import attention_maps
from retina_monai.shipped import bundle_folder

TITLES = {
    "global": "Global block (for any point)",
    "cbam": "CBAM's spatial gate (for any point)",
    "self": "Self-attention: to lesion features",
    "cross": "Cross-attention: to vessel features",
}
#: The colours end at this many times an even share, and at its inverse.
WIDEST_RATIO = 100


@dataclass(frozen=True)
class Explanation:
    """The part of the photograph that the network saw, with ``point`` and ``maps`` on its grid."""

    pixels: np.ndarray
    point: tuple[int, int]
    maps: dict[str, np.ndarray]


def explain(pixels: np.ndarray, x: int, y: int, bundle: str | Path) -> Explanation:
    """For a pixel of an upright photograph. A model that predicts in tiles sees one around it."""
    height, width = pixels.shape[:2]
    if not (0 <= x < width and 0 <= y < height):
        raise InputError(f"The point ({x}, {y}) is outside the {width} x {height} photograph.")
    field = find_field(pixels)
    if not field.mask()[y, x]:
        raise InputError(f"The point ({x}, {y}) is outside the photograph's field of view.")
    folder = bundle_folder(bundle)
    spec = ModelSpec.read(folder)
    network = PictureNetwork(spec, folder / TORCH_WEIGHTS).network
    if not isinstance(network, RTNet):
        raise InputError(f"'{bundle}' is a {type(network).__name__}; explain needs an RTNet.")

    picture, grid = Preprocessing(spec.diameter, spec.enhancement)(pixels, field)
    size = np.array(grid.shape[::-1])
    point = np.rint(grid.points_to_grid(np.array([x, y]))).astype(int).clip(0, size - 1)
    extent = size if spec.tile is None else np.minimum(size, spec.tile)
    left, top = corner = (point - extent // 2).clip(0, size - extent)
    window = np.s_[top : top + extent[1], left : left + extent[0]]
    column, row = (point - corner).tolist()
    image = normalised(torch.from_numpy(picture[window]).permute(2, 0, 1).float())
    maps = {name: of.numpy() for name, of in attention_maps(network, image, column, row).items()}
    if not maps:
        raise InputError(f"'{bundle}' has no GTB, CBAM or relation head, so no attention to draw.")
    if spec.network_def.get("global_block") == "cbam":
        maps = {"cbam": maps.pop("global"), **maps}
    return Explanation(grid.to_grid(pixels)[window], (column, row), maps)


def plot_explanation(explanation: Explanation) -> Figure:
    """The photograph, then each map over it. Softmax weights share one fixed scale."""
    height, width = explanation.pixels.shape[:2]
    count = 1 + len(explanation.maps)
    figure = Figure(figsize=(5 * count, 5 * height / width + 1.2), dpi=130, layout="constrained")
    first, *panels = figure.subplots(1, count)
    first.imshow(explanation.pixels)
    first.set_title("Photograph")
    grey = cv2.cvtColor(explanation.pixels, cv2.COLOR_RGB2GRAY)
    for axes, (name, weights) in zip(panels, explanation.maps.items(), strict=True):
        if name == "cbam":
            scale, label = Normalize(0, 1), "Gate"
        else:
            weights = (weights / weights.mean()).clip(min=1 / WIDEST_RATIO)
            scale, label = LogNorm(1 / WIDEST_RATIO, WIDEST_RATIO), "Times an even share"
        axes.imshow(grey, cmap="gray")
        drawn = axes.imshow(weights, cmap="inferno", norm=scale, alpha=0.65)
        axes.set_title(TITLES[name])
        figure.colorbar(drawn, ax=axes, location="bottom", shrink=0.7, pad=0.02, label=label)
    for axes in (first, *panels):
        axes.plot(*explanation.point, "o", color="cyan", fillstyle="none", markersize=10)
        axes.set_axis_off()
        axes.set_anchor("S")  # as the colour bars set it
    return figure
