"""The Python interface: one photograph in; masks, measurements and a status out."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from retina_monai.artefacts import CameraArtefacts, Detections
from retina_monai.classes import LESIONS, label_values, task_of
from retina_monai.errors import InputError
from retina_monai.findings import Decisions, Findings, Place, Reported
from retina_monai.geometry.components import find_lesions
from retina_monai.geometry.units import scale_objection
from retina_monai.imaging.field import Field, find_field
from retina_monai.imaging.prediction import Prediction
from retina_monai.imaging.quality import Status, assess
from retina_monai.imaging.read import Photograph, PhotographSource, as_photograph
from retina_monai.inference.model import Model
from retina_monai.measurements import (
    Landmarks,
    columns,
    locate_landmarks,
)
from retina_monai.shipped import SHIPPED
from retina_monai.tasks import categories
from retina_monai.tasks.lesions import LESIONS


@dataclass(frozen=True, eq=False)
class Result:
    """What was found in one photograph. Masks have its size and upright orientation.

    Attributes:
        status: ``"ok"``, ``"warning"``, or ``"unsuitable"``, which has no masks or numbers.
        message: why, or a remark such as that the fovea is outside the frame.
        measurements: by column of ``results.csv``; None where a number would mislead.
        reported: the raw findings, the decisions laid over them, and what remains.
    """

    status: Status
    message: str
    photograph: Photograph = dataclasses.field(repr=False)
    measurements: dict[str, Any]
    reported: Reported = dataclasses.field(repr=False)
    predictions: dict[str, Prediction] = dataclasses.field(default_factory=dict, repr=False)

    @property
    def field(self) -> Field:
        return self.reported.findings.field

    @property
    def vessels(self) -> np.ndarray | None:
        """True on vessels."""
        return self.reported.findings.vessels

    @property
    def lesions(self) -> np.ndarray | None:
        """uint8; 0 none, 1 hard exudate, 2 haemorrhage, 3 microaneurysm, 4 soft exudate."""
        return self.reported.lesions

    @property
    def landmarks(self) -> Landmarks | None:
        return self.reported.landmarks

    @property
    def lesion_table(self) -> list[dict[str, Any]]:
        """The rows of ``lesions.csv``."""
        return self.reported.lesion_table

    @property
    def set_aside(self) -> list[dict[str, Any]]:
        """The rows of ``set_aside.csv``: detections that are in no mask or count."""
        return self.reported.set_aside

    def probabilities(self) -> Iterator[tuple[str, np.ndarray]]:
        """The name and float32 probability map of the vessels and of each kind of lesion."""
        for task, prediction in self.predictions.items():
            if task != "landmarks":
                yield from ((name, prediction.probability(name)) for name in prediction.classes)


class Segmenter:
    """Finds vessels, lesions and landmarks. Make one and reuse it; threads may share it.

    Args:
        models: which of ``"vessels"``, ``"lesions"`` and ``"landmarks"`` to find; None for all.
        bundles: folders of runs or bundles, each replacing the shipped model for its task.
        pixel_size_um: micrometres of retina per pixel, in place of what a DICOM file says.
        runtime: ``"auto"``, ``"openvino"`` or ``"torch"``.
        camera_artefacts: a run's ``camera_artefacts.json``. Detections on them are set aside.

    Example:
        >>> result = Segmenter().segment("eye.jpg")  # doctest: +SKIP
        >>> result.status, result.measurements["lesion_burden"]  # doctest: +SKIP
    """

    def __init__(
        self,
        models: str | Sequence[str] | None = None,
        bundles: str | Path | Sequence[str | Path] = (),
        pixel_size_um: float | None = None,
        runtime: str = "auto",
        camera_artefacts: str | Path | None = None,
    ) -> None:
        self.camera_artefacts = CameraArtefacts()
        if camera_artefacts is not None:
            self.camera_artefacts = CameraArtefacts.read(camera_artefacts)
        tasks = models.split(",") if isinstance(models, str) else models
        tasks = list(SHIPPED) if tasks is None else tasks
        if not tasks or not set(tasks) <= set(SHIPPED):
            raise InputError(f"models must be among {', '.join(SHIPPED)}, got {models!r}.")
        given: dict[str, Model] = {}
        for folder in [bundles] if isinstance(bundles, str | Path) else bundles:
            model = Model(folder, runtime)
            task = model.spec.task
            if task not in tasks:
                raise InputError(
                    f"'{folder}' finds {task}, which is not among the models asked for."
                )
            if task in given:
                raise InputError(f"'{given[task].folder}' and '{folder}' both find {task}.")
            given[task] = model
        self.models = {
            task: given.get(task) or Model(name, runtime)
            for task, name in SHIPPED.items()
            if task in tasks
        }
        self.pixel_size_um = pixel_size_um
        self.columns = columns(self.models)

    def describe(self) -> dict[str, Any]:
        """The weights and settings that raw findings depend on."""
        models = {
            task: {
                "name": model.spec.name,
                "folder": str(model.folder),
                "sha256": model.sha256,
                "demo": model.spec.demo,
                "runtime": model.runtime_name,
                "diameter": model.spec.diameter,
                "enhancement": model.spec.enhancement,
                "tile": model.spec.tile,
                "thresholds": model.spec.thresholds,
                "least_peak": model.spec.least_peak,
            }
            for task, model in self.models.items()
        }
        return {"models": models, "pixel_size_um": self.pixel_size_um}

    def segment(self, source: PhotographSource) -> Result:
        """Segment a file, a PIL image or an RGB array. An unreadable one raises ``InputError``."""
        photograph = as_photograph(source)
        field = find_field(photograph.pixels)
        assessment = assess(photograph.pixels, field)
        if assessment.status == Status.UNSUITABLE:
            blanks = dict.fromkeys(self.columns)
            nothing = Findings(field).decided(Decisions())
            return Result(Status.UNSUITABLE, assessment.message, photograph, blanks, nothing)

        warnings = [assessment.message] if assessment.status == Status.WARNING else []
        if any(model.spec.demo for model in self.models.values()):
            warnings.append("demo weights: the findings mean nothing")
        if self.pixel_size_um is not None:
            check_pixel_size(self.pixel_size_um, field)
            photograph = dataclasses.replace(photograph, pixel_size_um=self.pixel_size_um)

        predictions = self._predict(photograph.pixels, field)
        vessels = (
            predictions["vessels"].label_map().view(bool) if "vessels" in predictions else None
        )
        lesions, confidences, unreliable = None, None, set(assessment.unreliable)
        if prediction := predictions.get("lesions"):
            lesions = prediction.label_map(list(label_values(prediction.classes).values()))
            confidences = dict(_confidences(prediction, lesions))
            unreliable |= set(LESIONS) - set(prediction.classes)
        landmarks = None
        if prediction := predictions.get("landmarks"):
            landmarks = locate_landmarks(prediction).within(field)
            if photograph.laterality:
                if landmarks.side not in (None, photograph.laterality):
                    warnings.append("the file names the other eye than the picture shows")
                landmarks = dataclasses.replace(landmarks, side=photograph.laterality)
        disc_diameter = landmarks.disc_diameter if landmarks else None
        if objection := scale_objection(photograph.pixel_size_um, field, disc_diameter):
            warnings.append(objection)
            photograph = dataclasses.replace(photograph, pixel_size_um=None)

        scale = photograph.pixel_size_um
        findings = Findings(
            field, vessels, lesions, landmarks, scale, frozenset(unreliable), confidences
        )
        reported = findings.decided(self._known_artefacts(findings))
        return Result(
            status=Status.WARNING if warnings else Status.OK,
            message="; ".join(filter(None, [*warnings, landmarks.message if landmarks else ""])),
            photograph=photograph,
            measurements={column: reported.measurements.get(column) for column in self.columns},
            reported=reported,
            predictions=predictions,
        )

    def _known_artefacts(self, findings: Findings) -> Decisions:
        if findings.lesions is None or not self.camera_artefacts:
            return Decisions()
        detections = Detections.of(findings.lesions, None, findings.field)
        return Decisions.of_artefacts(np.flatnonzero(self.camera_artefacts.explain(detections)))

    def _predict(self, pixels: np.ndarray, field: Field) -> dict[str, Prediction]:
        steps = {model.preprocessing for model in self.models.values()}
        prepared = {step: step(pixels, field) for step in steps}
        return {
            task: model.predict_prepared(*prepared[model.preprocessing])
            for task, model in self.models.items()
        }


def _confidences(prediction: Prediction, lesions: np.ndarray) -> Iterator[tuple[Place, float]]:
    """Each lesion's mean probability."""
    for kind, regions in find_lesions(lesions).items():
        if regions.count:
            means = regions.mean(prediction.probability_at(kind, regions.xs, regions.ys))
            for x, y, mean in np.transpose([*regions.centres, means]).tolist():
                yield (kind, x, y), mean
