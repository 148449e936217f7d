"""Convolutions in 8-bit integers, which a CPU multiplies twice as fast as bf16.

An ONNX file stays a plain floating-point graph. A note in its metadata gives the range of each
tensor that may be rounded to 256 levels, and the graph is rewritten when it is loaded.
"""

import json
import platform
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from retina_monai.imaging.preprocessing import normalised
from retina_monai.inference.openvino_graph import CORE, openvino, operations

#: The key of the note, a JSON object of tensors' names and their largest values.
RANGES = "int8_ranges"


def is_native() -> bool:
    """On other processors OpenVINO only imitates int8, slowly."""
    return platform.machine().lower() in ("x86_64", "amd64")


def stored_ranges(graph: openvino.Model) -> dict[str, float]:
    note = ["framework", RANGES]
    return json.loads(graph.get_rt_info(note).astype(str)) if graph.has_rt_info(note) else {}


def measure_ranges(graph: openvino.Model, images: Iterable[np.ndarray]) -> dict[str, float]:
    """The largest value that the images give each tensor that may be rounded."""
    tensors = {tensor.get_any_name(): tensor for _, tensor in _roundable(graph)}
    if not tensors:
        return {}
    peaks = [operations.reduce_max(tensor, [0, 1, 2, 3]) for tensor in tensors.values()]
    probe = CORE.compile_model(openvino.Model(peaks, graph.get_parameters()), "CPU")
    largest = np.max([probe(image[None]).to_tuple() for image in images], axis=0)
    return {name: peak for name, peak in zip(tensors, largest.tolist(), strict=True) if peak > 0}


def quantise(graph: openvino.Model, ranges: Mapping[str, float]) -> None:
    """Round the named tensors, and the kernels of the convolutions that read them, in place."""
    rectified = {}
    for convolution, tensor in list(_roundable(graph)):
        if (name := tensor.get_any_name()) not in ranges:
            continue
        data, kernel = convolution.inputs()
        if _is_image(tensor.get_node()):
            # The image came as bytes, so this loses nothing. Its levels are high, and processors
            # without VNNI add pairs of products in 16 bits, which a full-range kernel overflows.
            data.replace_source_output(_rounded(tensor, *normalised(np.array([0, 255]))))
            _round_kernel(kernel, largest=63)
        else:
            rectified[name] = tensor
            _round_kernel(kernel, largest=127)
    for name, tensor in rectified.items():
        # All readers get the rounded tensor, or a residual connection would keep it wide.
        readers = tensor.get_target_inputs()
        rounded = _rounded(tensor, 0, ranges[name])
        for reader in readers:
            reader.replace_source_output(rounded)


def _roundable(graph: openvino.Model) -> Iterator[tuple[openvino.Node, openvino.Output]]:
    """Convolutions and their inputs. This leaves out attention, which costs little and suffers."""
    for node in graph.get_ordered_ops():
        if node.get_type_name() == "Convolution" and _constant(node.input_value(1).get_node()):
            tensor = node.input_value(0)
            if _is_rectified(tensor.get_node()) or _is_image(tensor.get_node()):
                yield node, tensor


def _is_rectified(node: openvino.Node) -> bool:
    if node.get_type_name() == "MaxPool":
        return _is_rectified(node.input_value(0).get_node())
    return node.get_type_name() == "Relu"


def _is_image(node: openvino.Node) -> bool:
    if node.get_type_name() in ("Transpose", "Convert", "Subtract", "Divide"):
        return _is_image(node.input_value(0).get_node())
    return node.get_type_name() == "Parameter"


def _rounded(tensor: openvino.Output, lowest: float, highest: float) -> openvino.Output:
    limits = np.float32(lowest), np.float32(highest)
    return operations.fake_quantize(tensor, *limits, *limits, levels=256).output(0)


def _constant(node: openvino.Node) -> openvino.Node | None:
    if node.get_type_name() == "Convert":  # Kernels are stored in fp16.
        node = node.input_value(0).get_node()
    return node if node.get_type_name() == "Constant" else None


def _round_kernel(port: openvino.Input, largest: int) -> None:
    constant = _constant(port.get_source_output().get_node())
    assert constant is not None
    kernel = constant.data.astype(np.float32)
    step = np.abs(kernel).max(axis=(1, 2, 3), keepdims=True).clip(min=1e-12) / largest
    whole = round_unbiased(kernel / step).clip(-largest, largest).astype(np.int8)
    widened = operations.convert(operations.constant(whole), "f32")
    port.replace_source_output(operations.multiply(widened, step).output(0))


def round_unbiased(kernel: np.ndarray) -> np.ndarray:
    """Round each filter's weights, passing every error on to the next weight.

    Rectified inputs are never negative, so errors that did not cancel would shift every answer.
    """
    sums = np.rint(kernel.reshape(len(kernel), -1).cumsum(axis=1, dtype=np.float64))
    return np.diff(sums, axis=1, prepend=0).reshape(kernel.shape)
