"""FIVES: vessels in 800 healthy and diseased eyes (Jin et al., Sci Data 9:475, 2022)."""

from pathlib import Path

from retina_monai.datasets.files import pictures, required_mask
from retina_monai.datasets.record import MaskSource, Record, Split
from retina_monai.datasets.splits import with_validation
from retina_monai.tasks.vessels import VESSELS


def read_fives(folder: Path) -> list[Record]:
    splits: tuple[Split, ...] = ("train", "test")
    return with_validation(
        [
            _record(image, split)
            for split in splits
            for image in pictures(folder / split / "Original", "[0-9]*_[ADGN].*")
        ]
    )


def _record(image: Path, split: Split) -> Record:
    vessels = required_mask(image.parents[1] / "Ground truth" / f"{image.stem}.png", image)
    return Record(
        name=f"{split}/{image.stem}",  # Both splits count from 1.
        source="FIVES",
        split=split,
        image=image,
        masks={VESSELS: MaskSource(vessels)},
    )
