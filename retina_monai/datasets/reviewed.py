"""An output folder of ``segment``, whose reviewed photographs are labelled by their masks."""

import hashlib
import json
from pathlib import Path
from typing import Any

from retina_monai.datasets.record import MaskSource, Record, mask_sources
from retina_monai.datasets.source import own_source
from retina_monai.datasets.splits import with_validation
from retina_monai.errors import InputError
from retina_monai.tasks import TASKS


def read_reviewed(folder: Path) -> list[Record]:
    """A review vouches for the lesions and the landmarks. Other masks count once edited."""
    state, review = folder / ".retina-monai", folder / "review.json"
    if not (state / "inputs.json").is_file() or not (folder / "run.json").is_file():
        return []
    if review.is_file() and json.loads((folder / "run.json").read_bytes()).get("review") != _digest(
        review
    ):
        raise InputError(f"The masks lag behind the review: run `retina-monai measure {folder}`.")
    listed = json.loads((state / "inputs.json").read_bytes())
    stored = (json.loads(path.read_bytes()) for path in sorted(state.glob("records/*.json")))
    records = [_record(folder, each, listed) for each in stored if each["row"]["file"] in listed]
    if not (labelled := [record for record in records if record is not None]):
        raise InputError(
            f"No photograph in '{folder}' is marked as reviewed, or has an edited mask."
        )
    return with_validation(sorted(labelled, key=lambda record: record.name))


def _record(folder: Path, stored: dict[str, Any], sources: dict[str, str]) -> Record | None:
    row, masks = stored["row"], dict[str, MaskSource]()
    name, is_reviewed = row["file"], bool(row.get("reviewed"))
    for task in (task for task in TASKS.values() if task.categories):
        for path in folder.joinpath("images", name).glob(f"{task.file}.*"):
            every = mask_sources(path, task)
            is_edited = any(folder.joinpath("corrections", name).glob(f"{task.file}.*"))
            # A class with a blank count was left out of the mask, not found absent.
            masks |= {
                kind: mask
                for kind, mask in every.items()
                if is_edited or (is_reviewed and row.get(f"{kind}_count") is not None)
            }
    disc, fovea = (
        (row[f"{point}_x"], row[f"{point}_y"])
        if is_reviewed and row.get(f"{point}_x") is not None
        else None
        for point in ("disc", "fovea")
    )
    if not masks:
        return None
    image = Path(sources[name])
    if not image.is_file() or _digest(image) != stored["photograph"]:
        raise InputError(
            f"'{image}' has moved or changed since it was reviewed: segment its folder again."
        )
    stem = name.removesuffix(Path(name).suffix)
    return Record(
        stem,
        own_source(folder),
        "train",
        image,
        masks,
        grade=row.get("grade"),
        disc_centre=disc,
        fovea=fovea,
    )


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
