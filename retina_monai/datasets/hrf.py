"""HRF: healthy, diabetic and glaucomatous eyes (Budai et al., Int J Biomed Imaging, 2013)."""

from pathlib import Path

from retina_monai.classes import VESSELS
from retina_monai.datasets.files import optional_mask, pictures, required_mask
from retina_monai.datasets.record import MaskSource, Record, Split

# Each number has one photograph of each kind. Lower numbers train and higher ones test.
_VALIDATION_NUMBER = 5


def read_hrf(folder: Path) -> list[Record]:
    if not (folder / "manual1").is_dir():
        return []
    return [_record(folder, image) for image in pictures(folder / "images", "[0-9][0-9]_*")]


def _record(folder: Path, image: Path) -> Record:
    vessels = required_mask(folder / "manual1" / f"{image.stem}.tif", image)
    return Record(
        name=image.stem,
        source="HRF",
        split=_split(int(image.stem[:2])),
        image=image,
        masks={VESSELS: MaskSource(vessels)},
        field_mask=optional_mask(folder / "mask" / f"{image.stem}_mask.tif"),
    )


def _split(number: int) -> Split:
    if number > _VALIDATION_NUMBER:
        return "test"
    return "validation" if number == _VALIDATION_NUMBER else "train"
