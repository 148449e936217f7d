"""Networks: a normalised image ``(B, 3, H, W)`` in, one tensor of logits ``(B, K, H, W)`` out."""

from retina_monai.networks.encoder_unet import EncoderUNet
from retina_monai.networks.pcat import PCATUNet
from retina_monai.networks.regional import RegionalClassifier
from retina_monai.networks.rtnet import RTNet
from retina_monai.networks.unet import SubPixelUNet

__all__ = ["EncoderUNet", "PCATUNet", "RTNet", "RegionalClassifier", "SubPixelUNet"]
