"""From uint8 arrays to the tensors that networks and losses take."""

from collections.abc import Hashable, Mapping
from typing import Any

import torch
from monai.config import KeysCollection
from monai.transforms import MapTransform

from retina_monai.imaging.preprocessing import normalised


class ToNetworkInputd(MapTransform):
    """Channels first: images around zero, and the label from 0 to 1, or -1 where it is unknown.

    Other entries are dropped, since they cannot be collated.
    """

    def __init__(self, keys: KeysCollection = "image", label_key: str = "label") -> None:
        super().__init__(keys)
        self.label_key = label_key

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, torch.Tensor]:
        label = torch.from_numpy(data[self.label_key]) / 255
        label[~torch.from_numpy(data["known"])] = -1
        images = {key: torch.from_numpy(data[key]).permute(2, 0, 1) for key in self.keys}
        return {self.label_key: label} | {key: normalised(of.float()) for key, of in images.items()}
