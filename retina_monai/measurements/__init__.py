"""Masks to numbers with units. ``docs/measurements.md`` defines every column."""

from retina_monai.geometry.landmarks import Landmarks, locate_landmarks
from retina_monai.geometry.units import check_pixel_size
from retina_monai.measurements.lesions import LESION_COLUMNS
from retina_monai.measurements.photograph import columns, measure

__all__ = [
    "LESION_COLUMNS",
    "Landmarks",
    "check_pixel_size",
    "columns",
    "locate_landmarks",
    "measure",
]
