"""IDRiD, part A: lesion and optic disc masks (Porwal et al., Data 3(3):25, 2018)."""

from pathlib import Path

from retina_monai.datasets.files import pictures
from retina_monai.datasets.record import MaskSource, Record, Split
from retina_monai.errors import InputError

_IMAGES = "1. Original Images"
_MASKS = "2. All Segmentation Groundtruths"
_TRAINING, _TESTING = "a. Training Set", "b. Testing Set"
_CLASSES = {
    "ex": ("3. Hard Exudates", "EX"),
    "he": ("2. Haemorrhages", "HE"),
    "ma": ("1. Microaneurysms", "MA"),
    "se": ("4. Soft Exudates", "SE"),
    "disc": ("5. Optic Disc", "OD"),
}
# Every seventh training photograph. Four have soft exudates, as half of the set does.
_VALIDATION = {f"IDRiD_{number:02}" for number in range(5, 55, 7)}


def read_idrid(folder: Path) -> list[Record]:
    if not (folder / _IMAGES).is_dir() or not (folder / _MASKS).is_dir():
        return []
    return [
        Record(image.stem, "IDRiD", _split(image), image, _masks(folder / _MASKS / part, image))
        for part in (_TRAINING, _TESTING)
        for image in pictures(folder / _IMAGES / part)
    ]


def _split(image: Path) -> Split:
    if image.parent.name == _TESTING:
        return "test"
    return "validation" if image.stem in _VALIDATION else "train"


def _masks(folder: Path, image: Path) -> dict[str, MaskSource | None]:
    masks: dict[str, MaskSource | None] = {}
    for name, (subfolder, suffix) in _CLASSES.items():
        path = folder / subfolder / f"{image.stem}_{suffix}.tif"
        if path.is_file():
            masks[name] = MaskSource(path)
        elif name != "disc":
            if not path.parent.is_dir():
                raise InputError(f"IDRiD's folder '{path.parent}' is missing.")
            masks[name] = None  # IDRiD has no file where a lesion is absent
    return masks
