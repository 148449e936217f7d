"""Record a training in MLflow."""

import json
import os
import re
import sys
import time
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from ignite.engine import Engine, Events
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric
from mlflow.exceptions import MlflowException
from mlflow.telemetry import set_telemetry_client
from mlflow.utils.git_utils import get_git_commit
from monai.engines import Evaluator, SupervisedTrainer

from retina_monai import __version__
from retina_monai.atomic import write_bytes
from retina_monai.evaluation.scoring import Scores
from retina_monai.evaluation.tables import table_as_json
from retina_monai.imaging.enhance import NEUTRAL
from retina_monai.imaging.preprocessing import LEVELS_PER_UNIT
from retina_monai.model_spec import TRAIN_CONFIG
from retina_monai.networks.activation import activate
from retina_monai.report.overlay import draw_overlay
from retina_monai.training.data import TrainingData

LOCAL_STORE = Path("runs/mlflow.db")
#: Names the MLflow run that a resumed training goes on with.
TRACKING_FILE = "mlflow.json"


class TrackingHandler:
    """Log the recipe, the curves and a validation photograph beside its labels.

    The store is ``MLFLOW_TRACKING_URI``, or else ``runs/mlflow.db``. MONAI's handler finds its run
    by name and cannot log images; this one keeps the run's identifier in the run's folder.
    """

    def __init__(self, folder: str, evaluator: Evaluator, data: TrainingData) -> None:
        self.data = data
        self.folder = Path(folder)
        self.evaluator = evaluator

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.STARTED, self._open)
        engine.add_event_handler(Events.EPOCH_COMPLETED, self._log_epoch)
        engine.add_event_handler(Events.COMPLETED, self._close)
        engine.add_event_handler(Events.EXCEPTION_RAISED, self._fail)
        self.evaluator.add_event_handler(Events.ITERATION_COMPLETED(once=1), self._log_sample)

    def _open(self) -> None:
        self.recipe = json.loads((self.folder / TRAIN_CONFIG).read_bytes())
        store, earlier = _tracked(self.folder)
        name = self.recipe["name"] + ("-demo" if self.recipe["demo"] else "")
        named = os.environ.get("MLFLOW_TRACKING_URI")
        # Two trainings that start at once would both make the store's tables and the experiment.
        with nullcontext() if named else FileLock(f"{store}.lock"):
            self.client = _client(store)
            if found := self.client.get_experiment_by_name(name):
                experiment = found.experiment_id
            else:
                artifacts = None if named else (store.parent / "mlflow").as_uri()
                experiment = self.client.create_experiment(name, artifacts)
        # A folder that has moved to another machine finds no run there, and starts one.
        query = f"attributes.run_id = '{earlier}'"
        runs = self.client.search_runs([experiment], query)
        self.run_id = runs[0].info.run_id if runs else self._create_run(experiment)
        self.client.update_run(self.run_id, status="RUNNING")
        tracked = {"run_id": self.run_id, "local_store": str(store)}
        write_bytes(self.folder / TRACKING_FILE, json.dumps(tracked).encode())

    def _create_run(self, experiment: str) -> str:
        tags = {"retina_monai_version": __version__}
        if commit := get_git_commit(str(Path(__file__).parent)):
            tags["mlflow.source.git.commit"] = commit
        run_id = self.client.create_run(experiment, None, tags, self.folder.name).info.run_id
        sets = (
            Dataset(name, digest, "local", json.dumps({"uri": name}))
            for name, digest in self.data.content_digests().items()
        )
        self.client.log_inputs(run_id, [DatasetInput(data_set) for data_set in sets])
        for key, value in (self.recipe | {"output_dir": str(self.folder)}).items():
            if _is_knob(value):
                self.client.log_param(run_id, key, value)
        self.client.log_artifact(run_id, str(self.folder / TRAIN_CONFIG))
        return run_id

    def _log_epoch(self, engine: SupervisedTrainer) -> None:
        values = {**engine.state.metrics, "learning_rate": engine.optimizer.param_groups[0]["lr"]}
        if self.evaluator.state.epoch == engine.state.epoch:
            values.update(self.evaluator.state.metrics)
        for name, value in values.items():
            self.client.log_metric(self.run_id, name, value, step=engine.state.epoch)

    def _log_sample(self, evaluator: Evaluator) -> None:
        output, classes = evaluator.state.output, self.recipe["classes"]
        image = output["image"][0].permute(1, 2, 0).cpu().numpy()
        pixels = np.ascontiguousarray(image * LEVELS_PER_UNIT + NEUTRAL, np.uint8)
        predicted = activate(output["pred"][:, : len(classes)], self.recipe["activation"])
        pair = [
            _draw(pixels, maps[0, : len(classes)].cpu().numpy())
            for maps in (output["label"], predicted)
        ]
        name = f"truth_and_prediction/epoch_{evaluator.state.epoch:04d}.jpg"
        self.client.log_image(self.run_id, np.hstack(pair), artifact_file=name)

    def _close(self, engine: Engine) -> None:
        finished = engine.state.epoch == engine.state.max_epochs
        self.client.set_terminated(self.run_id, "FINISHED" if finished else "SCHEDULED")

    def _fail(self, error: BaseException) -> None:
        if hasattr(self, "run_id"):
            stopped = isinstance(error, KeyboardInterrupt)
            self.client.set_terminated(self.run_id, "KILLED" if stopped else "FAILED")
        raise error


def tracked_run(folder: Path) -> tuple[MlflowClient, str]:
    """The store in which a run's training was recorded, and its identifier there."""
    store, run_id = _tracked(folder)
    return _client(store), run_id


def log_scores(folder: Path, all_scores: Sequence[Scores]) -> None:
    """Add an evaluation to the record of a run's training, if that is on this machine."""
    store, run_id = _tracked(folder)
    if os.environ.get("RANK", "0") != "0" or not (
        store.is_file() or "MLFLOW_TRACKING_URI" in os.environ
    ):
        return
    metrics = [
        Metric(
            re.sub(
                r"[^\w./-]", "_", f"{scores.data.name}/{scores.data.split}/{title}/{row}/{column}"
            ),
            cell["value"],
            round(time.time() * 1000),
            0,
        )
        for scores in all_scores
        for title, table in scores.tables.items()
        for row, cells in table_as_json(table).items()
        for column, cell in cells.items()
        if cell["value"] is not None
    ]
    try:
        _client(store).log_batch(run_id, metrics)
    except MlflowException as error:
        print(f"The scores are not in MLflow: {error.message}", file=sys.stderr)


def _tracked(folder: Path) -> tuple[Path, str]:
    path = folder / TRACKING_FILE
    earlier = json.loads(path.read_bytes()) if path.is_file() else {}
    store = Path(earlier.get("local_store", ""))
    return store if store.is_file() else LOCAL_STORE.absolute(), earlier.get("run_id", "none")


def _client(store: Path) -> MlflowClient:
    # MLflow reports usage to its makers, through a client made when MONAI imported it.
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    set_telemetry_client()
    return MlflowClient(os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{store.as_posix()}")


def _is_knob(value: Any) -> bool:
    """Whether a recipe's entry is a setting, as opposed to wiring."""
    return not any(mark in json.dumps(value) for mark in ('"_target_"', '"$', '"@'))


def _draw(pixels: np.ndarray, maps: np.ndarray) -> np.ndarray:
    marked = maps.max(axis=0) >= 0.5
    if len(maps) == 1:
        return draw_overlay(pixels, vessels=marked)
    return draw_overlay(pixels, lesions=((maps.argmax(axis=0) + 1) * marked).astype(np.uint8))
