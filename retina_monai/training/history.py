"""A model and its fine-tuned successors, each a run of its own."""

import hashlib
import json
from pathlib import Path
from typing import Any

from retina_monai.bundling.configs import write_json
from retina_monai.model_spec import TORCH_WEIGHTS, ModelSpec
from retina_monai.shipped import BUNDLES, SHIPPED, bundle_folder

#: Written last, so a run without it was stopped or has failed.
REPORT = "fine_tuning.json"


class History:
    """The runs ``<folder>/<task>-<hash>/1``, ``2``, ... that descend from the bundle ``origin``.

    Moving a run away brings back the model before it.
    """

    def __init__(self, folder: Path, origin: Path) -> None:
        self.origin = origin
        self.spec = ModelSpec.read(origin)
        self.task = self.spec.task
        digest = hashlib.sha256((origin / TORCH_WEIGHTS).read_bytes()).hexdigest()
        self.folder = folder / f"{self.task}-{digest[:8]}"

    @classmethod
    def resumed(cls, folder: Path, origin: Path) -> History:
        """New shipped weights must not displace a model that was fine-tuned from the old ones.

        So ``<folder>/<task>.json`` records where the history of a task's shipped model is.
        """
        history = cls(folder, origin)
        shipped = SHIPPED.get(history.task)
        if shipped and origin.resolve() == bundle_folder(shipped).resolve():
            record = folder / f"{history.task}.json"
            if not record.is_file():
                write_json(record, {"history": (history._unrecorded() or history.folder).name})
            history.folder = folder / json.loads(record.read_bytes())["history"]
        return history

    def _unrecorded(self) -> Path | None:
        """0.4.0 kept no record, but the report of a history's first run names its origin."""
        latest = {}
        for folder in self.folder.parent.glob(f"{self.task}-*"):
            reports = _reports(folder)
            if used := [run for run, report in reports.items() if report["used"]]:
                start = Path(next(iter(reports.values()))["previous_model"])
                moved_away = start.parent.name == folder.name
                if moved_away or (start.parent.name == "bundles" and start.name in BUNDLES):
                    latest[folder] = (start.name == self.origin.name, used[-1].stat().st_mtime)
        return max(latest, key=latest.__getitem__, default=None)

    def reports(self) -> dict[Path, dict[str, Any]]:
        """The report of each finished run, oldest first."""
        return _reports(self.folder)

    @property
    def current(self) -> Path:
        """The bundle in use."""
        return [self.origin, *(run for run, report in self.reports().items() if report["used"])][-1]

    def new_run(self) -> Path:
        run = self.folder / str(1 + max((int(run.name) for run in _runs(self.folder)), default=0))
        run.mkdir(parents=True)
        return run


def _reports(folder: Path) -> dict[Path, dict[str, Any]]:
    finished = (run for run in _runs(folder) if (run / REPORT).is_file())
    return {run: json.loads((run / REPORT).read_bytes()) for run in finished}


def _runs(folder: Path) -> list[Path]:
    numbered = (path for path in folder.glob("*") if path.name.isdecimal())
    return sorted(numbered, key=lambda path: int(path.name))
