"""``/train``: fine-tune one task's model on that task's labels."""

import dataclasses
from typing import Any

from monailabel.interfaces.tasks.train import TrainTask

from retina_monai.label.datastore import PhotographStore
from retina_monai.training.fine_tuning import Settings, fine_tune
from retina_monai.training.history import History


class FineTuneTask(TrainTask):
    def __init__(self, history: History) -> None:
        super().__init__(f"Fine-tunes the model of {history.task} on the saved labels")
        self.history = history

    def config(self) -> dict[str, Any]:
        return dataclasses.asdict(Settings())

    def stats(self) -> dict[str, Any]:
        """The latest report. 3D Slicer shows ``best_metric`` as the Dice of the model in use."""
        if not (reports := list(self.history.reports().values())):
            return {}
        report = reports[-1]
        return {
            **report,
            "best_metric": report["after" if report["used"] else "before"]["dice"] or 0,
        }

    def __call__(self, request: dict[str, Any], datastore: PhotographStore) -> dict[str, Any]:
        settings = Settings(**{name: request[name] for name in self.config() if name in request})
        return fine_tune(self.history, datastore.labelled(self.history.task), settings)
