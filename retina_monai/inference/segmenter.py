"""The Python interface: one photograph in; masks, measurements and a status out."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from retina_monai.artefacts import CameraArtefacts, Detections
from retina_monai.errors import InputError
from retina_monai.findings import Decisions, Findings, Place, Reported, confidences, evidence_of
from retina_monai.geometry.units import check_pixel_size, scale_objection
from retina_monai.imaging.field import Field, find_field
from retina_monai.imaging.prediction import Prediction
from retina_monai.imaging.quality import Detail, Doubt, Status, assess, verdict
from retina_monai.imaging.read import Photograph, PhotographSource, as_photograph
from retina_monai.inference.model import Model
from retina_monai.measurements import Landmarks, columns
from retina_monai.tasks import TASKS, categories, with_needs


@dataclass(frozen=True, eq=False)
class Result:
    """What was found in one photograph. Masks have its size and upright orientation.

    Attributes:
        status: ``"ok"``, ``"warning"``, or ``"unsuitable"``, which has only a quality score.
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
        return self.reported.field

    @property
    def masks(self) -> dict[str, np.ndarray]:
        """Each task's uint8 label map, as in its file, by the task's name."""
        return self.reported.masks

    @property
    def vessels(self) -> np.ndarray | None:
        """True on vessels."""
        return self.reported.found.get("vessels")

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
        """The name and float32 probability map of each class that is drawn."""
        for task, prediction in self.predictions.items():
            if TASKS[task].is_drawable:
                yield from ((name, prediction.probability(name)) for name in prediction.classes)


class Segmenter:
    """Finds vessels, lesions and landmarks. Make one and reuse it; threads may share it.

    Args:
        models: the names of the tasks to do, such as ``"vessels"`` or ``"lesions"``; None for all.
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
        self.tasks, self.models = _load_models(models, bundles, runtime)
        self.pixel_size_um = pixel_size_um
        self.columns = columns(self.tasks)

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
        return {"tasks": self.tasks, "models": models, "pixel_size_um": self.pixel_size_um}

    def segment(self, source: PhotographSource) -> Result:
        """Segment a file, a PIL image or an RGB array. An unreadable one raises ``InputError``."""
        photograph = as_photograph(source)
        field = find_field(photograph.pixels)
        doubts = assess(photograph.pixels, field)
        if verdict(doubts).status == Status.UNSUITABLE:
            nothing = {name: TASKS[name].unsuitable for name in self.tasks}
            return self._refusal(photograph, field, nothing, doubts)
        if any(model.spec.demo for model in self.models.values()):
            doubts.append(Doubt("demo weights: the findings mean nothing"))
        if self.pixel_size_um is not None:
            check_pixel_size(self.pixel_size_um, field)
            photograph = dataclasses.replace(photograph, pixel_size_um=self.pixel_size_um)

        predictions = self._predict(photograph.pixels, field)
        found: dict[str, Any] = {}
        for name, prediction in predictions.items():
            found[name] = TASKS[name].find(prediction, found)
        for name in found:
            found[name], raised = TASKS[name].check(found, photograph, field)
            doubts += [d for d in raised if name in self.tasks or d.detail < Detail.FINE]
        if verdict(doubts).status == Status.UNSUITABLE:
            return self._refusal(photograph, field, found, doubts)
        disc_diameter = found.get("landmarks", Landmarks()).disc_diameter
        if objection := scale_objection(photograph.pixel_size_um, field, disc_diameter):
            doubts.append(Doubt(objection))
            photograph = dataclasses.replace(photograph, pixel_size_um=None)

        lesions, surety = predictions.get("lesions"), dict[Place, float]()
        findings = Findings(
            field,
            {name: found[name] for name in self.tasks},
            photograph.pixel_size_um,
            self._unreliable(doubts),
            confidences=surety,
            evidence=None if lesions is None else evidence_of(lesions),
        )
        if lesions is not None:
            surety.update(confidences(lesions, findings.regions))
        return self._result(photograph, findings, doubts, {n: predictions[n] for n in self.tasks})

    def _refusal(
        self, photograph: Photograph, field: Field, found: dict[str, Any], doubts: Sequence[Doubt]
    ) -> Result:
        kept = {name: found[name] for name in self.tasks if TASKS[name].unsuitable is not None}
        gravest = [doubt for doubt in doubts if doubt.status == Status.UNSUITABLE]
        return self._result(photograph, Findings(field, kept), gravest, {})

    def _result(
        self,
        photograph: Photograph,
        findings: Findings,
        doubts: Sequence[Doubt],
        predictions: dict[str, Prediction],
    ) -> Result:
        reported = findings.decided(self._known_artefacts(findings))
        reasons = (r for name in reported.found for r in TASKS[name].explain(reported.measurements))
        overall = verdict([*doubts, *(Doubt(reason, status=Status.OK) for reason in reasons)])
        return Result(
            status=overall.status,
            message=overall.message,
            photograph=photograph,
            measurements={column: reported.measurements.get(column) for column in self.columns},
            reported=reported,
            predictions=predictions,
        )

    def _unreliable(self, doubts: Sequence[Doubt]) -> frozenset[str]:
        """The classes that the photograph cannot show, or that a model does not know."""
        detail = verdict(doubts).detail
        unknown = (set(m.task.classes) - set(m.spec.classes) for m in self.models.values())
        too_fine = (name for name, category in categories().items() if category.detail > detail)
        return frozenset(too_fine).union(*unknown)

    def _known_artefacts(self, findings: Findings) -> Decisions:
        if findings.lesions is None or not self.camera_artefacts:
            return Decisions()
        detections = Detections.of(findings.regions, None, findings.field)
        return Decisions.of_artefacts(np.flatnonzero(self.camera_artefacts.explain(detections)))

    def _predict(self, pixels: np.ndarray, field: Field) -> dict[str, Prediction]:
        steps = {model.preprocessing for model in self.models.values()}
        prepared = {step: step(pixels, field) for step in steps}
        return {
            task: model.predict_prepared(*prepared[model.preprocessing])
            for task, model in self.models.items()
        }


def _load_models(
    names: str | Sequence[str] | None, bundles: str | Path | Sequence[str | Path], runtime: str
) -> tuple[list[str], dict[str, Model]]:
    """The tasks to report, and in running order the model of those and of the guards."""
    given: dict[str, Model] = {}
    for folder in [bundles] if isinstance(bundles, str | Path) else bundles:
        model = Model(folder, runtime)
        if (task := model.spec.task) in given:
            raise InputError(f"'{given[task].folder}' and '{folder}' both find {task}.")
        given[task] = model
    if names is None:
        names = [name for name, task in TASKS.items() if task.bundle or name in given]
    tasks = with_needs(names.split(",") if isinstance(names, str) else names)
    guards = [
        task for task in TASKS.values() if task.guards and (task.bundle or task.name in given)
    ]
    # A guard's number has a column in every table, but nobody asked for its mask.
    reported = [t.name for t in TASKS.values() if t in tasks or (t in guards and not t.categories)]
    for name, model in given.items():
        if name not in reported:
            raise InputError(
                f"'{model.folder}' finds {name}, which is not among the models asked for."
            )
    if lacking := [task.name for task in tasks if not task.bundle and task.name not in given]:
        raise InputError(f"No weights for {lacking[0]} are shipped: name a run of your own.")
    running = (task for task in TASKS.values() if task in (*tasks, *guards))
    return reported, {t.name: given.get(t.name) or Model(str(t.bundle), runtime) for t in running}
