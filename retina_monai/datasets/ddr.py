"""DDR's lesion segmentation set (Li et al., Information Sciences 501:511, 2019)."""

from pathlib import Path

from retina_monai.datasets.files import pictures, required_mask
from retina_monai.datasets.record import MaskSource, Record
from retina_monai.datasets.splits import SPLIT_NAMES
from retina_monai.tasks.lesions import LESIONS


def read_ddr(folder: Path) -> list[Record]:
    return [
        Record(image.stem, "DDR", SPLIT_NAMES[part], image, _masks(folder / part, image))
        for part in ("train", "valid", "test")
        for image in pictures(folder / part / "image")
    ]


def _masks(part: Path, image: Path) -> dict[str, MaskSource]:
    labels = part / "segmentation label"  # as the publisher names it in "valid" alone
    if not labels.is_dir():
        labels = part / "label"
    return {
        name: MaskSource(required_mask(labels / name.upper() / f"{image.stem}.tif", image))
        for name in LESIONS
    }
