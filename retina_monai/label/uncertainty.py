"""``/activelearning``: the photograph that a model is least sure of."""

import logging
import time
from pathlib import Path
from typing import Any

import numpy as np
from monailabel.interfaces.tasks.strategy import Strategy

from retina_monai.errors import InputError
from retina_monai.imaging.prediction import Prediction
from retina_monai.label.datastore import PhotographStore
from retina_monai.label.infer import SegmentTask

logger = logging.getLogger(__name__)

#: The server answers nobody while it scores, so a request scores only so many more photographs.
SCORED_PER_REQUEST = 32
#: A photograph that was offered, and skipped or taken by someone else, goes last for this long.
RESERVED_SECONDS = 600


def entropy(prediction: Prediction) -> float:
    """Bits per pixel of the field, summed over the classes."""
    p = np.clip(prediction.maps[:, prediction.grid.inside], 1e-7, 1 - 1e-7)
    return float(-(p * np.log2(p) + (1 - p) * np.log2(1 - p)).mean(axis=1).sum())


class MostUncertain(Strategy):
    """Of the photographs without a label for the task, the one with the highest :func:`entropy`.

    Scores are kept in the datastore until the weights or the file change.
    """

    def __init__(self, model: SegmentTask) -> None:
        super().__init__(f"The photograph whose {model.task} the model is least sure of")
        self.model = model
        self.key = f"{model.task}_uncertainty"

    def __call__(self, request: dict[str, Any], store: PhotographStore) -> dict[str, Any] | None:
        infos = {n: store.get_image_info(n) for n in store.get_unlabeled_images(self.model.task)}
        weights = self.model.segmenter.models[self.model.task].sha256[:16]
        scores: dict[str, float] = {}
        budget = SCORED_PER_REQUEST
        # After fine-tuning, those that puzzled the previous model are scored again first.
        for name in sorted(infos, key=lambda n: -(infos[n].get(self.key, {}).get("bits") or 0)):
            path, score = infos[name]["path"], infos[name].get(self.key, {})
            version = f"{weights}-{Path(path).stat().st_mtime_ns}"
            if score.get("version") != version:
                if budget <= 0 and scores:
                    continue
                budget -= 1
                score = {"version": version, "bits": self._score(path)}
                store.update_image_info(name, {self.key: score})
            if score["bits"] is not None:
                scores[name] = score["bits"]
        if not scores:
            return None

        def priority(name: str) -> tuple[float, float]:
            offered = infos[name].get("strategy", {}).get(request["strategy"], {}).get("ts", 0)
            return -offered if time.time() - offered < RESERVED_SECONDS else 0, scores[name]

        chosen = max(scores, key=priority)
        return {"id": chosen, "entropy": scores[chosen], "compared": len(scores)}

    def _score(self, path: str) -> float | None:
        try:
            return entropy(self.model.segment(path).predictions[self.model.task])
        except InputError as error:
            logger.warning("Not offered: %s", error)
            return None
