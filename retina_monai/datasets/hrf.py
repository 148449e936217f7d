"""HRF: healthy, diabetic and glaucomatous eyes (Budai et al., Int J Biomed Imaging, 2013).

HRF_AV adds masks of their arteries and veins (Hemelings et al., Comput Med Imaging Graph 76, 2019).
"""

from dataclasses import replace
from pathlib import Path

from retina_monai.datasets.files import optional_mask, pictures, required_mask
from retina_monai.datasets.record import MaskSource, Record, Split, label_map_sources
from retina_monai.errors import InputError
from retina_monai.tasks import TASKS
from retina_monai.tasks.vessels import VESSELS

# Each number has one photograph of each kind. Lower numbers train and higher ones test.
_VALIDATION_NUMBER = 5
# For arteries and veins it is the other way round.
_AV_VALIDATION_NUMBERS = (10, 15)
_AV_ENDING = "_AVmanual.png"


def read_hrf(folder: Path) -> list[Record]:
    if not (folder / "manual1").is_dir():
        return []
    return [_record(folder, image) for image in pictures(folder / "images", "[0-9][0-9]_*")]


def read_hrf_av(folder: Path) -> list[Record]:
    """Its archive holds only masks, and is unpacked in HRF's folder or beside it."""
    masks = pictures(folder, f"[0-9][0-9]_*{_AV_ENDING}")
    if not masks:
        return []
    places = (place for parent in folder.parents[:2] for place in (parent, parent / "HRF"))
    photographs = {record.name: record for record in next(filter(None, map(read_hrf, places)), [])}
    records = []
    for mask in masks:
        name = mask.name.removesuffix(_AV_ENDING)
        if name not in photographs:
            raise InputError(f"The photograph of '{mask}' is missing: put HRF beside its folder.")
        number = int(name[:2])
        split: Split = "validation" if number in _AV_VALIDATION_NUMBERS else "train"
        records.append(
            replace(
                photographs[name],
                source="HRF_AV",
                split="test" if number <= _VALIDATION_NUMBER else split,
                masks=label_map_sources(mask, TASKS["arteries_veins"]),
            )
        )
    return records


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
