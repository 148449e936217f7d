"""PCAT-UNet, for vessels: Chen et al. 2022, https://doi.org/10.1371/journal.pone.0262689."""

from retina_monai.networks.pcat.model import PCATUNet

__all__ = ["PCATUNet"]
