"""Data sets: from a folder to records and splits."""

from retina_monai.datasets.find import find_records
from retina_monai.datasets.record import MaskSource, Record, Split

__all__ = ["MaskSource", "Record", "Split", "find_records"]
