"""The studies' folder, with each task's labels kept apart."""

import filecmp
import re
import shutil
import tempfile
import time
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

from monailabel.datastore.local import DataModel, ImageLabelModel, LocalDatastore
from monailabel.interfaces.datastore import DefaultLabelTag

from retina_monai.errors import InputError
from retina_monai.imaging.discover import IMAGE_SUFFIXES
from retina_monai.imaging.read import photograph_size
from retina_monai.imaging.write import write_label_map
from retina_monai.label.submission import read_submission
from retina_monai.label.tasks import drawable_tasks
from retina_monai.tasks import TASKS

FINAL = DefaultLabelTag.FINAL.value
_SUFFIX = re.compile(f"({'|'.join(map(re.escape, (*IMAGE_SUFFIXES, '.xml')))})$", re.IGNORECASE)


class PhotographStore(LocalDatastore):
    """Files a submitted label under ``labels/<task>/``, as the PNG that ``segment`` would write.

    ``labels/final/`` holds the latest submission as it was sent, for viewers; nothing learns from
    it. A label that is replaced is first copied to ``earlier``.
    """

    def __init__(self, studies: str, tasks: Sequence[str], earlier: Path) -> None:
        self.tasks = tasks
        self.earlier = earlier
        super().__init__(studies)

    def labelled(self, task: str) -> dict[str, tuple[Path, Path]]:
        """The photograph and the label of every image that has one for this task."""
        return {
            name: (Path(self.get_image_uri(name)), Path(self.get_label_uri(name, task)))
            for name in self.get_labeled_images(task)
        }

    def get_labeled_images(self, label_tag: str | None = None, labels: Any = None) -> list[str]:
        tags = [label_tag] if label_tag in TASKS else [FINAL, *TASKS]
        return [name for name, entry in self._datastore.objects.items() if entry.tags() & tags]

    def get_unlabeled_images(self, label_tag: str | None = None, labels: Any = None) -> list[str]:
        return sorted(set(self.list_images()) - set(self.get_labeled_images(label_tag)))

    def add_image(self, image_id: str, image_filename: str, image_info: dict[str, Any]) -> str:
        _check_name(image_id)
        # Not refused, since QuPath deletes the user's file when an upload fails.
        wanted, numbers = image_id, count(2)
        while existing := self.get_image_uri(image_id):
            if filecmp.cmp(existing, image_filename, shallow=False):
                return image_id
            image_id = f"{wanted}-{next(numbers)}"
        photograph_size(image_filename)
        return super().add_image(image_id, image_filename, image_info)

    def save_label(
        self, image_id: str, label_filename: str, label_tag: str, label_info: dict[str, Any]
    ) -> str:
        _check_name(label_tag)
        if not (photograph := self.get_image_uri(image_id)):
            raise InputError(f"There is no photograph {image_id!r}.")
        if label_tag != FINAL and label_tag not in drawable_tasks():
            return super().save_label(image_id, label_filename, label_tag, label_info)

        named = label_info.get("model") if label_tag == FINAL else label_tag
        tasks = [named] if named in drawable_tasks() else self.tasks
        segments = label_info.get("label_info") or ()
        if segments and label_tag == FINAL:  # 3D Slicer names one model, but sends every segment.
            tasks = list(dict.fromkeys([*tasks, *drawable_tasks()]))
        found = read_submission(Path(label_filename), Path(photograph), tasks, segments, str(named))
        with tempfile.TemporaryDirectory() as scratch:
            for task, labels in found.items():
                self._keep_earlier(image_id, task)
                write_label_map(png := Path(scratch, "label.png"), labels, TASKS[task].colours)
                super().save_label(image_id, str(png), task, {})
        return super().save_label(image_id, label_filename, FINAL, label_info)

    def _keep_earlier(self, image_id: str, task: str) -> None:
        if label := self.get_label_uri(image_id, task):
            folder = self.earlier / task / image_id
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy2(label, folder / f"{time.time_ns()}{self._to_id(label)[1]}")

    def _to_id(self, file: str) -> tuple[str, str]:
        name = _SUFFIX.sub("", file)
        return name, file[len(name) :]

    def _list_files(self, path: str, patterns: Any) -> list[str]:
        files = (file for file in Path(path).glob("[!.]*") if file.is_file())
        return sorted(file.name for file in files if _SUFFIX.search(file.name))

    def _add_non_existing_images(self) -> int:
        objects = self._datastore.objects
        known = {name + entry.image.ext for name, entry in objects.items()}
        files = self._list_files(self._datastore.image_path(), None)
        new = [file for file in files if file not in known and not file.lower().endswith(".xml")]
        for file in new:
            name, extension = self._to_id(file)
            if name in objects:  # eye.png beside eye.jpg keeps its extension
                name, extension = file, ""
            image = DataModel(ext=extension, info={"ts": int(time.time()), "name": file})
            objects[name] = ImageLabelModel(image=image)
        return len(new)


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[^./\\][^/\\]*", name):
        raise InputError(f"{name!r} cannot be a name: it has a slash or begins with a dot.")
