"""From uint8 arrays to the tensors that networks and losses take."""

from collections.abc import Mapping
from typing import Any

import torch
from monai.transforms import Transform

from retina_monai.imaging.preprocessing import normalised


class ToNetworkInputd(Transform):
    """Channels first: ``image`` around zero, ``label`` from 0 to 1, or -1 where nobody looked."""

    def __call__(self, data: Mapping[str, Any]) -> dict[str, torch.Tensor]:
        image = torch.from_numpy(data["image"]).permute(2, 0, 1)
        label = torch.from_numpy(data["label"]) / 255
        label[~torch.from_numpy(data["known"])] = -1
        return {"image": normalised(image.float()), "label": label}
