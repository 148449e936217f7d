"""MONAI dictionary transforms for training.

Between :class:`LoadRecordd` and :class:`ToNetworkInputd`, ``image`` (height, width, 3) and
``label`` (classes, height, width) are uint8: a quarter of the cache, and many times faster to warp.
"""

from retina_monai.transforms.camera import RandCamerad
from retina_monai.transforms.clarity import Enhanced, RandHarmd
from retina_monai.transforms.crop import RandWarpedCropd
from retina_monai.transforms.distractors import RandDistractorsd
from retina_monai.transforms.glare import RandGlared
from retina_monai.transforms.load import LoadRecordd
from retina_monai.transforms.network_input import ToNetworkInputd
from retina_monai.transforms.recapture import RandRecaptured
from retina_monai.transforms.rim import RandRimd
from retina_monai.transforms.stretch import RandStretchHistogramd
from retina_monai.transforms.transplant import RandTransplantd

__all__ = [
    "Enhanced",
    "LoadRecordd",
    "RandCamerad",
    "RandDistractorsd",
    "RandGlared",
    "RandHarmd",
    "RandRecaptured",
    "RandRimd",
    "RandStretchHistogramd",
    "RandTransplantd",
    "RandWarpedCropd",
    "ToNetworkInputd",
]
