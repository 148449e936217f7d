"""``/infer``: the mask that ``segment`` gives, in the form that a viewer asks for."""

import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from monailabel.interfaces.tasks.infer_v2 import InferTask, InferType
from monailabel.utils.others import pathology

from retina_monai.errors import InputError
from retina_monai.imaging.write import write_label_map
from retina_monai.inference.segmenter import Result, Segmenter
from retina_monai.label.polygons import trace_polygons
from retina_monai.label.volumes import write_volume
from retina_monai.model_spec import TORCH_WEIGHTS
from retina_monai.tasks import TASKS
from retina_monai.training.history import History

EXTENSIONS = (".png", ".nrrd", ".nii.gz", ".nii")
#: Polygons go in the answer's JSON, and for these outputs also in a file.
POLYGON_WRITERS = {
    "asap": pathology.create_asap_annotations_xml,
    "dsa": pathology.create_dsa_annotations_json,
    "json": lambda annotations: (None, None),
}


class SegmentTask(InferTask):
    """Segments with the newest model of a task's history."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.task = history.task
        labels = TASKS[self.task].titles(history.spec.classes)
        super().__init__(InferType.SEGMENTATION, labels, 2, f"Finds {', '.join(labels)}")
        self._load()

    def is_valid(self) -> bool:
        return True

    def get_path(self, validate: bool = True) -> str:
        return str(self.history.current / TORCH_WEIGHTS)

    @property
    def segmenter(self) -> Segmenter:
        # Fine-tuning runs in another process, so the folder is the only news of it.
        if self._loaded != self.history.current:
            self._load()
        return self._segmenter

    def _load(self) -> None:
        bundle = self.history.current
        self._segmenter, self._loaded = Segmenter(self.task, bundle), bundle

    def segment(self, photograph: str) -> Result:
        """An unsuitable photograph is an error: an empty mask would read as a healthy eye."""
        result = self.segmenter.segment(photograph)
        if result.status == "unsuitable":
            raise InputError(f"'{Path(photograph).name}' is unsuitable: {result.message}.")
        return result

    def __call__(self, request: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
        extension = str(request.get("result_extension") or ".png").lower()
        if extension not in EXTENSIONS:
            raise InputError(
                f"result_extension must be one of {', '.join(EXTENSIONS)}, got {extension!r}."
            )
        result = self.segment(request["image"])
        # A person will judge it, so it keeps what `segment` finds too doubtful to count.
        labels = result.reported.findings.masks[self.task]
        answer = {
            "label_names": self.labels,
            "status": result.status,
            "message": result.message,
            "weights": str(self._loaded),
        }
        if writer := POLYGON_WRITERS.get(request.get("output", "")):
            answer |= self._annotations(labels)
            return writer(answer)[0], answer

        handle, path = tempfile.mkstemp(extension)  # MONAI Label removes it once it is sent
        os.close(handle)
        if extension == ".png":
            write_label_map(Path(path), labels, TASKS[self.task].colours)
        else:
            write_volume(Path(path), labels, Path(request["image"]))
        return path, answer

    def _annotations(self, labels: np.ndarray) -> dict[str, Any]:
        """In the layout of MONAI Label's pathology app, but with no least area."""
        palette = TASKS[self.task].colours
        annotation = {
            "labels": {name: palette[value - 1] for name, value in self.labels.items()},
            "elements": [
                {"label": name, "contours": [polygon.tolist() for polygon in polygons]}
                for name, value in self.labels.items()
                if (polygons := trace_polygons(labels == value))
            ],
        }
        names = {"name": self.task, "model": self.task, "description": self.description}
        return {**names, "annotations": [{"annotation": annotation}]}
