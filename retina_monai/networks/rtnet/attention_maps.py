"""Where RTNet looks: the maps of the paper's Figures 6 and 7."""

import torch
from timm.layers.cbam import CbamModule
from torch import Tensor, nn

from retina_monai.errors import InputError
from retina_monai.networks.padding import pad_to_multiple
from retina_monai.networks.rtnet.global_block import GlobalTransformerBlock
from retina_monai.networks.rtnet.model import RTNet


@torch.no_grad()
def attention_maps(network: RTNet, image: Tensor, x: int, y: int) -> dict[str, Tensor]:
    """Maps ``(H, W)`` for an image ``(3, H, W)``, from a network in evaluation mode.

    The keys are those of "global" (the lesion branch's GTB or CBAM), "self" and "cross" (for the
    query at the pixel ``x``, ``y``) that the network has. A pixel holds its cell's weight.
    """
    height, width = image.shape[-2:]
    if not (0 <= x < width and 0 <= y < height):
        raise InputError(f"The point ({x}, {y}) is outside the {width} x {height} image.")
    padded = pad_to_multiple(image[None], network.size_multiple)
    padded_width = padded.shape[-1]
    features = network.shared_features(padded)
    lesions, vessels = network.lesion_global(features), network.vessel_global(features)

    maps = {}
    if isinstance(network.lesion_global, GlobalTransformerBlock):
        maps["global"] = network.lesion_global.attend(features)[0][0, 0]
    elif isinstance(network.lesion_global, CbamModule):
        maps["global"] = _spatial_gate(network.lesion_global, features)[0, 0]

    block = network.relation
    target = block.pool(lesions) if block.coarse else lesions
    cell = padded_width // target.shape[-1]
    heads = {"self": (block.self_head, lesions), "cross": (block.cross_head, vessels)}
    for name, (head, source) in heads.items():
        if head is not None:
            maps[name] = head.attention(target, block.pool(source), y // cell, x // cell)[0]

    return {
        name: _enlarge(cells, padded_width // cells.shape[-1])[:height, :width]
        for name, cells in maps.items()
    }


def _spatial_gate(block: nn.Module, features: Tensor) -> Tensor:
    gates: list[Tensor] = []
    gate = block.get_submodule("spatial.gate")
    with gate.register_forward_hook(lambda module, inputs, output: gates.append(output)):
        block(features)
    return gates[0]


def _enlarge(cells: Tensor, factor: int) -> Tensor:
    return cells.float().repeat_interleave(factor, dim=0).repeat_interleave(factor, dim=1)
