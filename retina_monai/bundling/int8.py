"""Give a bundle's ONNX file the ranges for int8, if it is as accurate with them."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

from retina_monai.atomic import write_bytes
from retina_monai.datasets import Record
from retina_monai.evaluation.calibrate import pooled_histograms
from retina_monai.imaging.field import find_field
from retina_monai.imaging.read import read_photograph
from retina_monai.imaging.tiles import network_inputs
from retina_monai.inference import int8
from retina_monai.inference.model import Model
from retina_monai.inference.openvino_graph import read_graph
from retina_monai.model_spec import ONNX_WEIGHTS

logger = logging.getLogger(__name__)

#: The average precision that int8 may cost any class.
TOLERANCE = 0.003
MOST_PHOTOGRAPHS = 16
#: With fewer marked photographs, neither the ranges nor the comparison would mean much.
LEAST_TRAINING, LEAST_VALIDATION = 8, 4
#: A halved picture is smooth, and 256 levels are too coarse for the first tensors made from it.
SPARED_AT_TWO_SCALES = 3


def allow_int8(bundle: Path, training: Sequence[Record], validation: Sequence[Record]) -> bool:
    """Measure the ranges on ``training``, and keep them if ``validation`` scores as in torch."""
    training, validation = _some(training), _some(validation)
    if not int8.is_native() or len(training) < LEAST_TRAINING or len(validation) < LEAST_VALIDATION:
        return False
    weights, model = bundle / ONNX_WEIGHTS, Model(bundle, "torch")
    pictures = (picture for record in training for picture in _inputs(model, record))
    spared = SPARED_AT_TWO_SCALES if model.spec.network_def.get("two_scales") else 0
    ranges = int8.measure_ranges(read_graph(weights), pictures, spared)
    if not ranges:
        return False
    before = _precisions(model, validation)
    if len(before) < len(model.spec.classes):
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


def _some(records: Sequence[Record]) -> Sequence[Record]:
    """Spread over the data sets; an eye without marks would show neither ranges nor losses."""
    marked = [record for record in records if any(record.masks.values())]
    return marked[:: len(marked) // (MOST_PHOTOGRAPHS + 1) + 1]


def _inputs(model: Model, record: Record) -> list[np.ndarray]:
    pixels = read_photograph(record.image).pixels
    picture, _ = model.preprocessing(pixels, find_field(pixels))
    return network_inputs(picture, model.spec.tile, model.spec.classes)


def _precisions(model: Model, records: Sequence[Record]) -> np.ndarray:
    return np.array([of.average_precision() for of in pooled_histograms(model, records).values()])
