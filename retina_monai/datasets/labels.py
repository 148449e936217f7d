"""From records to masks, and the checks that come before a training."""

from collections.abc import Iterable

import numpy as np

from retina_monai.datasets.record import MaskSource, Record
from retina_monai.errors import InputError
from retina_monai.imaging.masks import read_lesion_map, read_mask
from retina_monai.imaging.read import photograph_size


def read_label(source: MaskSource | None, shape: tuple[int, ...]) -> np.ndarray:
    """One class's mask as bool (height, width), for a photograph of ``shape``."""
    if source is None:
        return np.zeros(shape[:2], bool)
    if source.value is None:
        return read_mask(source.path)
    return read_lesion_map(source.path) == source.value


def check_records(records: Iterable[Record]) -> None:
    """Raise unless every mask has its photograph's size. Reads headers only."""
    for record in records:
        size = photograph_size(record.image)
        for source in record.masks.values():
            if source and photograph_size(source.path) != size:
                raise InputError(f"The mask '{source.path}' differs in size from its photograph.")
