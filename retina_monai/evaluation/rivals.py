"""Another tool's masks or probability maps, read as if a model had just predicted them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from retina_monai.datasets import Record
from retina_monai.datasets.mask_files import read_label_map, read_mask
from retina_monai.datasets.mask_names import UNNAMED, match_predictions
from retina_monai.errors import InputError
from retina_monai.imaging.field import Field
from retina_monai.imaging.grid import Grid
from retina_monai.imaging.prediction import Prediction
from retina_monai.imaging.read import photograph_size
from retina_monai.model_spec import ModelSpec
from retina_monai.tasks import Task

THRESHOLD = 0.5
#: A grey image with more levels than this is a probability map.
_MOST_MASK_LEVELS = 8


class Rival:
    """The files in ``folder`` for some records. It stands where a `Model` does.

    A class that has a file for any photograph is taken to be absent where it has none.
    """

    sha256, runtime_name = None, "stored predictions"

    def __init__(self, folder: Path, task: Task, records: Sequence[Record]) -> None:
        if not folder.is_dir():
            raise InputError(f"The predictions '{folder}' are not a folder.")
        if not task.is_drawable:
            raise InputError(f"Only masks can be scored from files, and {task.name} is more.")
        self.folder, self.task = folder, task
        if twice := [
            name for name, count in Counter(r.image.name for r in records).items() if count > 1
        ]:
            raise InputError(f"Two photographs are called {twice[0]!r}: score their sets apart.")
        inner = (
            folder / "images" if (folder / "results.csv").is_file() else folder
        )  # `segment`'s own
        roles = (UNNAMED, task.name, *task.classes)
        self._files = {
            photograph: [(role, path) for role, path in files if role in roles]
            for photograph, files in match_predictions([r.image for r in records], inner).items()
        }
        if missing := [photograph for photograph, files in self._files.items() if not files]:
            raise InputError(
                f"'{folder}' has no {task.name} for {len(missing)} of {len(records)}."
                f" Expected, say, '{missing[0].stem}.png' or the same in '{task.classes[0]}/'."
            )
        given = {role for files in self._files.values() for role, _ in files}
        classes = tuple(name for name in task.classes if given & {name, UNNAMED, task.name})
        thresholds = dict.fromkeys(classes, THRESHOLD)
        self.spec = ModelSpec(
            folder.resolve().name, classes, {}, 0, "none", "sigmoid", None, thresholds, demo=False
        )

    def read(self, record: Record, field: Field) -> tuple[Prediction, np.ndarray]:
        """Its probabilities and its label map. Whichever has no file is made from the other."""
        masks: dict[str, np.ndarray] = {}
        maps: dict[str, np.ndarray] = {}
        for role, path in self._files[record.image]:
            for name, plane in self._planes(role, path):
                kept = masks if plane.dtype == bool else maps
                if name in kept:
                    raise InputError(
                        f"'{path}' is a second prediction of {name} for '{record.image.name}'."
                    )
                kept[name] = _at_size(plane, field.shape, path)
        nothing = np.zeros(field.shape, np.float32)
        height, width = field.shape
        grid = Grid(Field(field.shape, (0, 0, width, height), field.outline, field.centre, 1.0), 1)

        def stacked(planes: dict[str, np.ndarray]) -> Prediction:
            values = np.stack([planes.get(name, nothing) for name in self.spec.classes])
            return Prediction(self.spec.classes, self.spec.thresholds, grid, values)

        return stacked(masks | maps), self.task.label_map(stacked(maps | masks))

    def _planes(self, role: str, path: Path) -> Iterator[tuple[str, np.ndarray]]:
        """Each class in a file: a mask as bool, or probabilities."""
        names = [role] if role in self.task.classes else list(self.task.classes)
        if path.suffix == ".npy":
            yield from zip(names, _read_array(path, len(names)), strict=True)
        elif len(names) > 1:
            labels = read_label_map(path, self.task)
            yield from ((name, np.isin(labels, self.task.values_of(name))) for name in names)
        else:
            yield names[0], _read_plane(path)


def _read_plane(path: Path) -> np.ndarray:
    photograph_size(path)  # It refuses what is damaged or too large.
    if path.name.endswith((".nii", ".nii.gz", ".nrrd")):
        return read_mask(path)
    with Image.open(path) as image:
        values = np.asarray(image if image.mode in ("F", "I;16") else image.convert("L"))
    if values.dtype.kind == "f":
        return _checked(values, path)
    if (
        values.dtype == np.uint8
        and len(np.flatnonzero(np.bincount(values.ravel()))) <= _MOST_MASK_LEVELS
        and "prob" not in path.name
    ):
        return read_mask(path)
    return values / np.float32(np.iinfo(values.dtype).max)


def _read_array(path: Path, classes: int) -> np.ndarray:
    try:
        values = np.load(path).squeeze()
    except (ValueError, EOFError) as error:
        raise InputError(f"'{path}' is not a NumPy array of numbers: {error}") from None
    values = values[None] if values.ndim == 2 else values
    if values.ndim != 3 or classes not in (values.shape[0], values.shape[2]):
        raise InputError(f"'{path}' has the shape {values.shape}, not ({classes}, height, width).")
    return _checked(values if len(values) == classes else np.moveaxis(values, 2, 0), path)


def _checked(values: np.ndarray, path: Path) -> np.ndarray:
    if not 0 <= values.min() <= values.max() <= 1:
        raise InputError(f"'{path}' holds {values.min()} to {values.max()}, not probabilities.")
    return values.astype(np.float32)


def _at_size(plane: np.ndarray, shape: tuple[int, int], path: Path) -> np.ndarray:
    """A smaller copy of the whole frame is enlarged. Any other shape may be a crop."""
    if abs(plane.shape[1] / plane.shape[0] / (shape[1] / shape[0]) - 1) > 0.01:
        raise InputError(
            f"'{path}' is {plane.shape[1]} x {plane.shape[0]}, but its photograph is {shape[1]} x "
            f"{shape[0]}. Bring predictions back to the photograph's own frame."
        )
    return cv2.resize(plane.astype(np.float32), shape[::-1])
