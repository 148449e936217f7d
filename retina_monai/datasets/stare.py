"""STARE: vessels in healthy and diseased eyes (Hoover et al., IEEE TMI 19(3):203, 2000)."""

from pathlib import Path

from retina_monai.datasets.files import optional_mask, required_mask
from retina_monai.datasets.record import MaskSource, Record, Split
from retina_monai.tasks.vessels import VESSELS

# The twenty photographs with vessel labels. STARE has no official split.
_NUMBERS: dict[Split, tuple[int, ...]] = {
    "train": (1, 2, 3, 4, 44, 77, 81, 139, 162, 163, 235, 239, 240),
    "validation": (5, 82, 236),
    "test": (255, 291, 319, 324),
}


def read_stare(folder: Path) -> list[Record]:
    # The archives hold no folders, so they may all have been unpacked into this one.
    images = _own_folder(folder, "stare-images")
    if images == folder and not any(_own_folder(folder, "labels-ah").glob("im*.ah.ppm*")):
        return []
    return [
        _record(folder, f"im{number:04}", split, image)
        for split, numbers in _NUMBERS.items()
        for number in numbers
        if (image := _plain_or_gzipped(images / f"im{number:04}.ppm")).is_file()
    ]


def _record(folder: Path, name: str, split: Split, image: Path) -> Record:
    first = required_mask(_labels(folder, name, "ah"), image)
    second = optional_mask(_labels(folder, name, "vk"))
    return Record(
        name=name,
        source="STARE",
        split=split,
        image=image,
        masks={VESSELS: MaskSource(first)},
        second_observer=MaskSource(second) if second else None,
    )


def _labels(folder: Path, name: str, observer: str) -> Path:
    return _plain_or_gzipped(_own_folder(folder, f"labels-{observer}") / f"{name}.{observer}.ppm")


def _own_folder(folder: Path, archive: str) -> Path:
    return folder / archive if (folder / archive).is_dir() else folder


def _plain_or_gzipped(path: Path) -> Path:
    gzipped = path.with_name(f"{path.name}.gz")
    return gzipped if gzipped.is_file() and not path.is_file() else path
