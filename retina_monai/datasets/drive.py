"""DRIVE: vessels in a screening programme (Staal et al., IEEE TMI 23(4):501, 2004)."""

from pathlib import Path

from retina_monai.datasets.files import optional_mask, pictures, required_mask
from retina_monai.datasets.record import MaskSource, Record, Split
from retina_monai.tasks.vessels import VESSELS

_VALIDATION_NUMBERS = ("26", "32", "38")


def read_drive(folder: Path) -> list[Record]:
    return [
        _record(folder / part, image)
        for part in ("training", "test")
        for image in pictures(folder / part / "images", f"[0-9][0-9]_{part}.tif")
    ]


def _record(part: Path, image: Path) -> Record:
    number = image.stem[:2]
    split: Split = "validation" if number in _VALIDATION_NUMBERS else "train"
    if part.name == "test":
        split = "test"
    first = part / "1st_manual" / f"{number}_manual1.gif"
    second = optional_mask(part / "2nd_manual" / f"{number}_manual2.gif")
    withheld = split == "test" and not first.parent.is_dir()  # as in today's download
    return Record(
        name=image.stem,
        source="DRIVE",
        split=split,
        image=image,
        masks={} if withheld else {VESSELS: MaskSource(required_mask(first, image))},
        field_mask=optional_mask(part / "mask" / f"{image.stem}_mask.gif"),
        second_observer=MaskSource(second) if second else None,
    )
