"""PCAT-UNet, assembled from its blocks."""

from collections.abc import Sequence

from torch import Tensor, nn

from retina_monai.errors import InputError
from retina_monai.networks.arguments import check_choice, check_count, check_counts, check_positive
from retina_monai.networks.convolution import conv_norm_relu
from retina_monai.networks.padding import pad_to_multiple
from retina_monai.networks.pcat.attention import PATCH
from retina_monai.networks.pcat.block import PCATBlock
from retina_monai.networks.pcat.branch import ConvolutionBranch
from retina_monai.networks.pcat.decoder import DecoderStage
from retina_monai.networks.pcat.grouping import PART_CONVOLUTIONS, PARTS, GroupingModule
from retina_monai.networks.pcat.resampling import (
    EMBEDDING_STRIDE,
    patch_embedding,
    patch_merging,
    patch_restoring,
)
from retina_monai.networks.pcat.side_outputs import SideOutputs


class PCATUNet(nn.Module):
    """A U-shaped transformer with a convolution branch. The defaults are the paper's network.

    Maps ``(B, 3, H, W)`` to ``(B, 1 + len(depths), H, W)``: the fused vessel logit, then the side
    outputs' logits, finest first. Images are padded inside to a multiple of ``size_multiple``.

    Args:
        width: channels of the first stage; each later stage has twice as many.
        depths: PCAT blocks in each encoder stage, which the decoder mirrors. A depth may be 0.
        heads: heads of inner-patch attention.
        mlp_ratio: hidden width of the MLPs, relative to the stage's.
        enlargement: 2 or 1, the factor on the image before the stride-4 embedding.
        skip_kernel: 1 or 3, the convolution that mixes a skip connection into the decoder.
        grouping: "fgam", or "epsa" for the large kernels of the paper's Table 9.
        resampling_grouping: whether merging and restoring layers have a grouping module.
        convolution_branch: whether there is a convolution branch.
        grouping_keep: the share of features that DropBlock keeps in grouping modules; 1 is off.
        side_keep: likewise, in side outputs.
    """

    def __init__(
        self,
        width: int = 64,
        depths: Sequence[int] = (1, 1, 3, 1),
        heads: int = 8,
        mlp_ratio: float = 4.0,
        enlargement: int = 2,
        skip_kernel: int = 1,
        grouping: str = "fgam",
        resampling_grouping: bool = True,
        convolution_branch: bool = True,
        grouping_keep: float = 0.9,
        side_keep: float = 0.75,
    ) -> None:
        super().__init__()
        check_count("width", width, multiple_of=2 * PARTS)
        check_counts("depths", depths, minimum=0)
        check_count("heads", heads)
        if width % heads:
            raise InputError(f"heads must divide the width, {width}, and {heads} does not.")
        check_positive("mlp_ratio", mlp_ratio, maximum=16)
        check_choice("enlargement", enlargement, (1, 2))
        check_choice("skip_kernel", skip_kernel, (1, 3))
        check_choice("grouping", grouping, tuple(PART_CONVOLUTIONS))
        check_choice("resampling_grouping", resampling_grouping, (True, False))
        check_choice("convolution_branch", convolution_branch, (True, False))
        check_positive("grouping_keep", grouping_keep, maximum=1)
        check_positive("side_keep", side_keep, maximum=1)

        # Level 0 has twice the resolution of the tokens; level n is the transformer's stage n.
        stages = len(depths)
        widths = [width // 2 << level for level in range(stages + 1)]
        stride = EMBEDDING_STRIDE // enlargement // 2
        self.size_multiple = PATCH * stride << stages

        def blocks(level: int) -> nn.Sequential:
            depth = depths[level - 1] if level else 0
            return nn.Sequential(
                *(PCATBlock(widths[level], heads, mlp_ratio) for _ in range(depth))
            )

        def refine(channels: int) -> nn.Module:
            if not resampling_grouping:
                return nn.Identity()
            return GroupingModule(channels, channels, grouping, grouping_keep)

        def mix(level: int) -> nn.Module:
            sources = 2 if level or convolution_branch else 1
            return conv_norm_relu(
                sources * widths[level], widths[level], skip_kernel if level else 3
            )

        self.branch = (
            ConvolutionBranch(widths, stride, grouping, grouping_keep)
            if convolution_branch
            else None
        )
        self.reducers = nn.ModuleList([patch_embedding(width, enlargement)])
        self.reducers.extend(patch_merging(each, refine(4 * each)) for each in widths[1:-1])
        self.encoder = nn.ModuleList(blocks(level) for level in range(1, stages + 1))
        self.decoder = nn.ModuleList(
            DecoderStage(
                patch_restoring(widths[level + 1], refine(widths[level + 1])),
                mix(level),
                blocks(level),
            )
            for level in reversed(range(stages))
        )
        self.outputs = SideOutputs(widths[:-1], stride, side_keep)

    def forward(self, image: Tensor) -> Tensor:
        height, width = image.shape[-2:]
        x = pad_to_multiple(image, self.size_multiple)
        details: list[Tensor] | None = None if self.branch is None else self.branch(x)

        skips: list[Tensor | None] = [None if details is None else details[0]]
        for index, (reduce, blocks) in enumerate(zip(self.reducers, self.encoder)):  # noqa: B905
            x = blocks(_add_detail(reduce(x), details, index + 1))
            skips.append(x)

        levels: list[Tensor] = []
        for index, stage in enumerate(self.decoder):
            level = len(self.decoder) - 1 - index
            x = _add_detail(stage(x, skips[level]), details, level)
            levels.insert(0, x)
        return self.outputs(levels)[:, :, :height, :width]


def _add_detail(x: Tensor, details: list[Tensor] | None, level: int) -> Tensor:
    return x if details is None else x + details[level]
