"""The app that MONAI Label loads."""

from pathlib import Path
from typing import Any

from monailabel.interfaces.app import MONAILabelApp
from monailabel.interfaces.tasks.strategy import Strategy
from monailabel.tasks.activelearning.random import Random

from retina_monai import __version__
from retina_monai.errors import InputError
from retina_monai.label.datastore import PhotographStore
from retina_monai.label.infer import SegmentTask
from retina_monai.label.tasks import drawable_tasks
from retina_monai.label.train import FineTuneTask
from retina_monai.label.uncertainty import MostUncertain
from retina_monai.training.history import History


class RetinaApp(MONAILabelApp):
    """A model, a trainer and a strategy for each task that ``conf`` gives a bundle's folder."""

    def __init__(self, app_dir: str, studies: str, conf: dict[str, str]) -> None:
        self.histories = {
            task: History.resumed(Path(app_dir, "model"), Path(conf[task]))
            for task in drawable_tasks()
            if task in conf
        }
        description = "Vessels and diabetic retinopathy lesions in fundus photographs"
        super().__init__(app_dir, studies, conf, "retina-monai", description, __version__)

    def init_datastore(self) -> PhotographStore:
        earlier = Path(self.app_dir, "earlier-labels")
        return PhotographStore(self.studies, list(self.histories), earlier)

    def init_infers(self) -> dict[str, SegmentTask]:
        return {task: SegmentTask(history) for task, history in self.histories.items()}

    def init_trainers(self) -> dict[str, FineTuneTask]:
        return {task: FineTuneTask(history) for task, history in self.histories.items()}

    def init_strategies(self) -> dict[str, Strategy]:
        uncertain = {f"uncertain_{name}": MostUncertain(t) for name, t in self._infers.items()}
        return {**uncertain, "random": Random()}

    def datastore(self) -> PhotographStore:
        # In place of MONAI Label's watcher, whose thread rebuilds the index under a request.
        self._datastore.refresh()
        return self._datastore

    def info(self) -> dict[str, Any]:
        self.datastore()
        return super().info()

    def infer(self, request: dict[str, Any], datastore: Any = None) -> dict[str, Any]:
        image, store = request["image"], datastore or self.datastore()
        # An upload arrives as a path.
        if not store.get_image_uri(image) and not Path(image).is_file():
            raise InputError(f"There is no photograph {image!r}.")
        return super().infer(request, store)

    def batch_infer(self, request: dict[str, Any], datastore: Any = None) -> dict[str, Any]:
        # By default the photographs are divided among the GPUs, even if there are none.
        return super().batch_infer({**request, "multi_gpu": False}, datastore)

    def infer_wsi(self, request: dict[str, Any], datastore: Any = None) -> dict[str, Any]:
        """QuPath's way in. A TIFF is not cut into tiles: the models need the whole field."""
        return self.infer({**request, "output": request.get("output") or "dsa"}, datastore)
