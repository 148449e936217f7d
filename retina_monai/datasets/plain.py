"""A user's own ``images/`` and ``masks/``."""

from pathlib import Path

from retina_monai.classes import VESSELS
from retina_monai.datasets.files import pictures, required_mask
from retina_monai.datasets.record import MaskSource, Record
from retina_monai.datasets.splits import validation_names


def read_plain(folder: Path) -> list[Record]:
    if not (folder / "masks").is_dir():
        return []
    images = pictures(folder / "images")
    validation = validation_names(image.stem for image in images)
    return [
        Record(
            image.stem,
            folder.name,
            "validation" if image.stem in validation else "train",
            image,
            {VESSELS: MaskSource(required_mask(folder / "masks" / f"{image.stem}.png", image))},
        )
        for image in images
    ]
