"""RTNet, assembled from its blocks."""

import math
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from retina_monai.errors import InputError
from retina_monai.networks.arguments import check_choice, check_count, check_counts
from retina_monai.networks.decoder import STAGES, Decoder
from retina_monai.networks.head import LESION_PRIOR, VESSEL_PRIOR
from retina_monai.networks.padding import pad_to_multiple
from retina_monai.networks.rtnet.detail_branch import DETAIL_STRIDE, DetailBranch
from retina_monai.networks.rtnet.encoder import Encoder
from retina_monai.networks.rtnet.global_block import GLOBAL_BLOCKS, REDUCTION, global_block_of_kind
from retina_monai.networks.rtnet.relation_block import RELATION_FORMS, RELATIONS, RelationBlock
from retina_monai.networks.rtnet.segmentation_head import SegmentationHead


class RTNet(nn.Module):
    """A U-Net, a global block on each of two branches, and a block that relates the branches.

    Maps ``(B, 3, H, W)`` to ``(B, lesions + 1, H, W)``: a logit for each lesion, then the vessel
    logit. The paper's softmax is the one over these with a background logit of 0. Images are
    padded inside to a multiple of ``size_multiple``. The defaults are the paper's network, except
    for ``pretrained`` and ``relation_stride``.

    Args:
        lesions: the number of lesion classes.
        encoder: the name of a convolutional network in timm.
        pretrained: whether to download the encoder's ImageNet weights.
        encoder_weights: a file of the encoder's weights, used in place of a download.
        encoder_stride: the stride at which the encoder ends.
        decoder: "unet", or "light" for a 1x1 first convolution in each stage.
        decoder_widths: channels of every decoder stage but the last, coarsest first.
        channels: C, the channels of the last decoder stage and of both branches.
        output_stride: the stride at which the decoder ends. The heads are sub-pixel above 1.
        global_block: "gtb", "se", "cbam", "gc" or "none".
        global_stride: pooling of the decoder's output before the GTB's attention.
        relation: the heads "both", "self" or "cross"; or "concat" or "none" for no attention.
        relation_channels: the width of the relation heads' queries, keys and values.
        relation_stride: pooling of the decoder's output before the relation heads' attention.
        relation_form: "coarse" pools queries, keys and values; "pooled_keys" not the queries.
        two_scales: run all of the above on the image at half size, and add a
            :class:`DetailBranch`. The strides above are then those of the halved image.
    """

    def __init__(
        self,
        lesions: int = 4,
        encoder: str = "densenet161",
        pretrained: bool = False,
        encoder_weights: str | Path | None = None,
        encoder_stride: int = 32,
        decoder: str = "unet",
        decoder_widths: Sequence[int] = (256, 128, 64, 32),
        channels: int = 32,
        output_stride: int = 1,
        global_block: str = "gtb",
        global_stride: int = 1,
        relation: str = "both",
        relation_channels: int = 16,
        relation_stride: int = 16,
        relation_form: str = "coarse",
        two_scales: bool = False,
    ) -> None:
        super().__init__()
        check_count("lesions", lesions)
        check_choice("pretrained", pretrained, (True, False))
        check_choice("encoder_stride", encoder_stride, (8, 16, 32))
        check_choice("decoder", decoder, tuple(STAGES))
        check_counts("decoder_widths", decoder_widths)
        check_count("channels", channels, multiple_of=REDUCTION)
        check_choice("output_stride", output_stride, (1, 2))
        check_choice("global_block", global_block, GLOBAL_BLOCKS)
        check_choice("global_stride", global_stride, (1, 2, 4, 8, 16, 32))
        check_choice("relation", relation, RELATIONS)
        check_count("relation_channels", relation_channels)
        check_choice("relation_stride", relation_stride, (1, 2, 4, 8, 16, 32))
        check_choice("relation_form", relation_form, RELATION_FORMS)
        check_choice("two_scales", two_scales, (True, False))
        if two_scales and 2 * output_stride != DETAIL_STRIDE:
            raise InputError(f"two_scales needs an output_stride of 2, not {output_stride}.")
        needed = int(math.log2(encoder_stride // output_stride)) - 1
        if len(decoder_widths) != needed:
            raise InputError(
                f"A decoder from stride {encoder_stride} to {output_stride} needs {needed} "
                f"decoder_widths, not {list(decoder_widths)}."
            )

        self.size_multiple = (2 if two_scales else 1) * max(
            encoder_stride, output_stride * max(global_stride, relation_stride)
        )
        self.shrink = nn.AvgPool2d(2) if two_scales else nn.Identity()
        self.encoder = Encoder(encoder, output_stride, encoder_stride, pretrained, encoder_weights)
        self.decoder = Decoder(self.encoder.channels, [*decoder_widths, channels], decoder)
        self.lesion_global = global_block_of_kind(global_block, channels, global_stride)
        self.vessel_global = global_block_of_kind(global_block, channels, global_stride)
        self.relation = RelationBlock(
            relation, channels, relation_channels, relation_stride, relation_form
        )
        self.lesion_head = SegmentationHead(
            self.relation.parts, channels, lesions, output_stride, LESION_PRIOR
        )
        self.vessel_head = SegmentationHead(1, channels, 1, output_stride, VESSEL_PRIOR)
        self.detail: DetailBranch | None = None
        if two_scales:
            first_layers = Encoder(encoder, 2, DETAIL_STRIDE, pretrained, encoder_weights)
            self.detail = DetailBranch(first_layers, channels, lesions + 1)

    def shared_features(self, padded: Tensor) -> Tensor:
        """The paper's F, for an image whose sides are multiples of ``size_multiple``."""
        return self.decoder(self.encoder(self.shrink(padded)))

    def forward(self, image: Tensor) -> Tensor:
        height, width = image.shape[-2:]
        padded = pad_to_multiple(image, self.size_multiple)
        features = self.shared_features(padded)
        lesions, vessels = self.lesion_global(features), self.vessel_global(features)
        heads = [self.lesion_head(self.relation(lesions, vessels)), self.vessel_head([vessels])]
        logits = torch.cat(heads, dim=1)
        if self.detail is not None:
            logits = self.detail(padded, features, logits)
        return logits[:, :, :height, :width].float()

    def complete_weights(self, state: dict[str, Tensor]) -> dict[str, Tensor]:
        """``state``, with a detail branch if only that is missing from it.

        The branch's encoder gets a copy of the first layers of the one in ``state``.
        """
        if self.detail is None or any(name.startswith("detail.") for name in state):
            return state
        fresh = self.detail.state_dict()
        copied = {name: state[name] for name in fresh.keys() & state.keys() if "encoder." in name}
        return state | {f"detail.{name}": tensor for name, tensor in (fresh | copied).items()}
