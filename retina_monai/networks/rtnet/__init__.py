"""RTNet, the relation transformer network for diabetic retinopathy multi-lesion segmentation."""

from retina_monai.networks.rtnet.model import RTNet

__all__ = ["RTNet"]
