"""From records to masks, and the checks that come before a training."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from retina_monai.datasets.mask_files import read_label_map, read_mask
from retina_monai.datasets.record import MaskSource, Record
from retina_monai.errors import InputError
from retina_monai.imaging.read import photograph_size


def read_label(source: MaskSource | None, shape: tuple[int, ...]) -> np.ndarray:
    """One class's mask as bool (height, width), for a photograph of ``shape``."""
    if source is None:
        return np.zeros(shape[:2], bool)
    if source.values:
        labels = read_label_map(source.path, source.key)
        mask = np.logical_or.reduce([labels == value for value in source.values])
    else:
        mask = read_mask(source.path)
    _check_size(source.path, mask.shape, shape)
    if not source.values and np.count_nonzero(mask) > mask.size / 2:
        raise InputError(
            f"The mask '{source.path}' marks {mask.mean():.0%} of its photograph. "
            "Masks must be light on black: is this one inverted, or a field-of-view mask?"
        )
    return mask


def shows(record: Record, classes: Iterable[str] | None = None) -> bool:
    """Whether a record marks any of these classes, or by default any at all."""
    for name in record.classes if classes is None else record.classes.intersection(classes):
        if name not in record.masks:
            return True
        if (
            record.masks[name]
            and read_label(record.masks[name], photograph_size(record.image)).any()
        ):
            return True
    return False


def check_records(records: Iterable[Record]) -> None:
    """Raise unless every mask has its photograph's size. Reads headers only."""
    for record in records:
        size = photograph_size(record.image)
        for path in dict.fromkeys(_mask_files(record)):
            _check_size(path, photograph_size(path), size)


def _mask_files(record: Record) -> Iterator[Path]:
    yield from (mask.path for mask in (*record.masks.values(), record.second_observer) if mask)
    if record.field_mask:
        yield record.field_mask


def _check_size(path: Path, size: tuple[int, ...], photograph: tuple[int, ...]) -> None:
    (height, width), (expected_height, expected_width) = size, photograph[:2]
    if (height, width) == (expected_height, expected_width):
        return
    message = (
        f"The size of the mask '{path}' is {width} x {height}, "
        f"but its photograph's is {expected_width} x {expected_height}."
    )
    if (width, height) == (expected_height, expected_width):
        message += " Masks must fit the photograph as viewers show it, after its EXIF rotation."
    raise InputError(message)
