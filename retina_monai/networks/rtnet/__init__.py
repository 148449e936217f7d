"""RTNet, for lesions: "RTNet: Relation Transformer Network for Diabetic Retinopathy Multi-lesion
Segmentation"."""

from retina_monai.networks.rtnet.model import RTNet

__all__ = ["RTNet"]
