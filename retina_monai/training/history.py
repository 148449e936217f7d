"""A model and its fine-tuned successors, each a run of its own."""

import hashlib
import json
from pathlib import Path
from typing import Any

from retina_monai.model_spec import TORCH_WEIGHTS, ModelSpec
from retina_monai.shipped import SHIPPED, bundle_folder

#: Written last, so a run without it was stopped or has failed.
REPORT = "fine_tuning.json"
#: The history of each set of weights that a release has served, newest first, and the bundle
#: with its recipe.
RELEASED = {
    "vessels-5ca504ec": "subpixel_unet",
    "vessels-7c0d426f": "subpixel_unet",
    "vessels-e38c01d2": "pcat",
    "lesions-707cc396": "rtnet",
    "lesions-505403ae": "rtnet",
    "lesions-f9c7af0c": "rtnet",
}


class History:
    """The runs ``<folder>/<task>-<hash>/1``, ``2``, ... that descend from the bundle ``origin``.

    The files are the only state: moving a run away brings back the model before it.
    """

    def __init__(self, folder: Path, origin: Path) -> None:
        self.origin = origin
        self.spec = ModelSpec.read(origin)
        self.task = self.spec.task
        digest = hashlib.sha256((origin / TORCH_WEIGHTS).read_bytes()).hexdigest()
        self.folder = folder / f"{self.task}-{digest[:8]}"

    @classmethod
    def resumed(cls, folder: Path, origin: Path) -> History:
        """New shipped weights must not displace a model that was fine-tuned from the old ones."""
        history = cls(folder, origin)
        if history.reports() or origin.resolve() != bundle_folder(SHIPPED[history.task]).resolve():
            return history
        for name, bundle in RELEASED.items():
            earlier = cls(folder, bundle_folder(bundle))
            earlier.folder = folder / name
            if earlier.task == history.task and earlier.current != earlier.origin:
                return earlier
        return history

    def reports(self) -> dict[Path, dict[str, Any]]:
        """The report of each finished run, oldest first."""
        finished = (run for run in self._runs() if (run / REPORT).is_file())
        return {run: json.loads((run / REPORT).read_bytes()) for run in finished}

    @property
    def current(self) -> Path:
        """The bundle in use."""
        return [self.origin, *(run for run, report in self.reports().items() if report["used"])][-1]

    def new_run(self) -> Path:
        run = self.folder / str(1 + max((int(run.name) for run in self._runs()), default=0))
        run.mkdir(parents=True)
        return run

    def _runs(self) -> list[Path]:
        numbered = (path for path in self.folder.glob("*") if path.name.isdecimal())
        return sorted(numbered, key=lambda path: int(path.name))
