"""CHASE_DB1: both eyes of 14 children (Fraz et al., IEEE TBME 59(9):2538, 2012)."""

from pathlib import Path

from retina_monai.datasets.files import optional_mask, pictures, required_mask
from retina_monai.datasets.record import MaskSource, Record, Split
from retina_monai.tasks.vessels import VESSELS

_VALIDATION_CHILDREN = (5, 10)
_FIRST_TEST_CHILD = 11


def read_chase(folder: Path) -> list[Record]:
    return [_record(image) for image in pictures(folder, "Image_[0-9][0-9][LR].*")]


def _record(image: Path) -> Record:
    first = required_mask(image.with_name(f"{image.stem}_1stHO.png"), image)
    second = optional_mask(image.with_name(f"{image.stem}_2ndHO.png"))
    return Record(
        name=image.stem,
        source="CHASE_DB1",
        split=_split(child=int(image.stem[6:8])),
        image=image,
        masks={VESSELS: MaskSource(first)},
        second_observer=MaskSource(second) if second else None,
    )


def _split(child: int) -> Split:
    if child >= _FIRST_TEST_CHILD:
        return "test"
    return "validation" if child in _VALIDATION_CHILDREN else "train"
