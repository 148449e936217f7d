"""Give a bundle's ONNX file the ranges for int8, if it is as accurate with them."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from skimage.measure import block_reduce

from retina_monai.atomic import write_bytes
from retina_monai.datasets import Record
from retina_monai.datasets.demo import builtin_photograph
from retina_monai.evaluation.calibrate import pooled_histograms
from retina_monai.imaging.field import find_field
from retina_monai.imaging.read import read_photograph
from retina_monai.imaging.tiles import network_inputs
from retina_monai.inference import int8
from retina_monai.inference.model import Model
from retina_monai.inference.openvino_graph import read_graph
from retina_monai.inference.openvino_runtime import OpenVinoRuntime
from retina_monai.model_spec import ONNX_WEIGHTS

logger = logging.getLogger(__name__)

#: The average precision that int8 may cost any class.
TOLERANCE = 0.003
MOST_PHOTOGRAPHS = 16
#: With fewer marked photographs, neither the ranges nor the comparison would mean much.
LEAST_TRAINING, LEAST_VALIDATION = 8, 4
#: How far int8 may move the log-probabilities from torch's, as :func:`_drift` measures it.
DRIFT = 0.04
_DRIFT_CROP, _DRIFT_BLOCK = 512, 32


def allow_int8(bundle: Path, training: Sequence[Record], validation: Sequence[Record]) -> bool:
    """Measure the ranges on ``training``, and keep them if ``validation`` scores as in torch."""
    training, validation = _some(training), _some(validation)
    if not int8.is_native() or len(training) < LEAST_TRAINING or len(validation) < LEAST_VALIDATION:
        return False
    weights, model = bundle / ONNX_WEIGHTS, Model(bundle, "torch")
    before = _precisions(model, validation)
    if len(before) < len(model.spec.classes):
        return False
    images = (image for record in training for image in _inputs(model, record.image))
    ranges = int8.measure_ranges(read_graph(weights), images)
    # Rounding shows most where there is little to see, as in the built-in healthy eye.
    ranges = steady_ranges(model, ranges, [builtin_photograph(), training[0].image])
    if not ranges:
        return False

    plain, graph = weights.read_bytes(), onnx.load(weights)
    onnx.helper.set_model_props(graph, {int8.RANGES: json.dumps(ranges)})
    write_bytes(weights, graph.SerializeToString())
    loss = float((before - _precisions(Model(bundle, "openvino"), validation)).max())
    if loss > TOLERANCE:
        write_bytes(weights, plain)
    verdict = "is not used" if loss > TOLERANCE else "is used"
    logger.info("int8 %s: a class loses at most %.4f of average precision.", verdict, max(loss, 0))
    return loss <= TOLERANCE


def steady_ranges(
    reference: Model, ranges: dict[str, float], photographs: Sequence[Path]
) -> dict[str, float]:
    """``ranges`` without the tensors whose rounding moves the answer most from torch's.

    What OpenVINO differs by in floating point is allowed on top of :data:`DRIFT`.
    """
    images = [_inputs(reference, photograph, _DRIFT_CROP)[0] for photograph in photographs]
    expected = [reference.runtime(image) for image in images]

    def drift(*names: str) -> float:
        some = {name: ranges[name] for name in names}
        runtime = OpenVinoRuntime(reference.folder / ONNX_WEIGHTS, some)
        return max(map(_drift, map(runtime, images), expected, strict=True))

    kept, limit = list(ranges), drift() + DRIFT
    if drift(*kept) > limit:
        kept.sort(key=drift)
        while kept and drift(*kept) > limit:
            logger.info("int8 spares the tensor %s.", kept.pop())
    return {name: ranges[name] for name in kept}


def _drift(maps: np.ndarray, expected: np.ndarray) -> float:
    """The mean shift of log-probability in blocks of pixels, within which mere noise cancels."""
    shifts = np.log(maps + 1e-6) - np.log(expected + 1e-6)
    return float(np.abs(block_reduce(shifts, (1, _DRIFT_BLOCK, _DRIFT_BLOCK), np.mean)).mean())


def _some(records: Sequence[Record]) -> Sequence[Record]:
    """Spread over the data sets; an eye without marks would show neither ranges nor losses."""
    marked = [record for record in records if any(record.masks.values())]
    return marked[:: len(marked) // (MOST_PHOTOGRAPHS + 1) + 1]


def _inputs(model: Model, photograph: Path, crop: int | None = None) -> list[np.ndarray]:
    """What the network gets of a photograph, or of a square of side ``crop`` at its centre."""
    pixels = read_photograph(photograph).pixels
    image, _ = model.preprocessing(pixels, find_field(pixels))
    if crop is not None:
        top, left = (max(side - crop, 0) // 2 for side in image.shape[:2])
        image = image[top : top + crop, left : left + crop]
    return network_inputs(image, model.spec.tile, model.task.margin)


def _precisions(model: Model, records: Sequence[Record]) -> np.ndarray:
    return np.array([of.average_precision() for of in pooled_histograms(model, records).values()])
