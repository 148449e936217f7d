"""The score that picks the best checkpoint."""

from collections.abc import Mapping, Sequence

import numpy as np
from ignite.engine import Engine
from ignite.metrics import Metric
from torch import Tensor

from retina_monai.evaluation.histogram import ScoreHistogram
from retina_monai.networks.activation import activate


class AveragePrecision(Metric):
    """Mean over the classes of the area under the precision-recall curve, pixels pooled.

    It is taken on the network's grid, which is quick; ``make evaluate`` scores at full size.
    Each class's own area joins the engine's metrics as ``<name>_<class>``.
    """

    def __init__(self, classes: Sequence[str], activation: str) -> None:
        self.classes = list(classes)
        self.activation = activation
        super().__init__(output_transform=lambda output: (output["pred"], output["label"]))

    def reset(self) -> None:
        self._pooled = [ScoreHistogram() for _ in self.classes]

    def update(self, output: Sequence[Tensor]) -> None:
        logits, label = (tensor[:, : len(self.classes)].cpu() for tensor in output)
        probability = activate(logits, self.activation).nan_to_num().numpy()
        for index, truth in enumerate(label.numpy().swapaxes(0, 1)):
            self._pooled[index] += ScoreHistogram.of(
                probability[:, index], truth >= 0.5, truth >= 0
            )

    def compute(self) -> Mapping[str, float]:
        """The area of each class that validation shows."""
        areas = zip(
            self.classes, (pooled.average_precision() for pooled in self._pooled), strict=True
        )
        return {name: area for name, area in areas if not np.isnan(area)}

    def completed(self, engine: Engine, name: str) -> None:
        areas = self.compute()
        engine.state.metrics[name] = sum(areas.values()) / max(len(areas), 1)
        if len(self.classes) > 1:
            engine.state.metrics.update({f"{name}_{key}": area for key, area in areas.items()})
