"""Convolutions in 8-bit integers, which a CPU multiplies twice as fast as bf16.

An ONNX file stays a plain floating-point graph. A note in its metadata gives the range of each
tensor that may be rounded to 256 levels, and the graph is rewritten when it is loaded.
"""

import json
import platform
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from retina_monai.inference.openvino_graph import openvino, operations

#: The key of the note, a JSON object of tensors' names and their largest values.
RANGES = "int8_ranges"


def is_native() -> bool:
    """On other processors OpenVINO only imitates int8, slowly."""
    return platform.machine().lower() in ("x86_64", "amd64")


def stored_ranges(graph: openvino.Model) -> dict[str, float]:
    note = ["framework", RANGES]
    return json.loads(graph.get_rt_info(note).astype(str)) if graph.has_rt_info(note) else {}


def measure_ranges(
    graph: openvino.Model, pictures: Iterable[np.ndarray], spared: int = 0
) -> dict[str, float]:
    """The largest value that the pictures give each rectified tensor that feeds a convolution.

    The first ``spared`` such tensors get no range, and so stay in floating point.
    """
    read = {tensor.get_node(): tensor for _, tensor in _rectified_convolutions(graph)}
    in_order = [read[node] for node in graph.get_ordered_ops() if node in read]
    tensors = {tensor.get_any_name(): tensor for tensor in in_order[spared:]}
    if not tensors:
        return {}
    peaks = [operations.reduce_max(tensor, [0, 1, 2, 3]) for tensor in tensors.values()]
    probe = openvino.Core().compile_model(openvino.Model(peaks, graph.get_parameters()), "CPU")
    largest = np.max([probe(picture[None]).to_tuple() for picture in pictures], axis=0)
    return {name: peak for name, peak in zip(tensors, largest.tolist(), strict=True) if peak > 0}


def quantise(graph: openvino.Model, ranges: Mapping[str, float]) -> None:
    """Round the named tensors, and the kernels of the convolutions that read them, in place."""
    tensors = {}
    for convolution, tensor in list(_rectified_convolutions(graph)):
        if (name := tensor.get_any_name()) in ranges:
            tensors[name] = tensor
            kernel = convolution.input(1)
            kernel.replace_source_output(_rounded_kernel(kernel.get_source_output().get_node()))
    for name, tensor in tensors.items():
        # All readers get the rounded tensor, or a residual connection would keep it wide.
        readers = tensor.get_target_inputs()
        limits = np.float32(0), np.float32(ranges[name])
        rounded = operations.fake_quantize(tensor, *limits, *limits, levels=256).output(0)
        for reader in readers:
            reader.replace_source_output(rounded)


def _rectified_convolutions(
    graph: openvino.Model,
) -> Iterator[tuple[openvino.Node, openvino.Output]]:
    """This leaves out the first layer and attention, which cost little and suffer most."""
    for node in graph.get_ordered_ops():
        if node.get_type_name() == "Convolution" and _constant(node.input_value(1).get_node()):
            tensor = node.input_value(0)
            if _is_rectified(tensor.get_node()):
                yield node, tensor


def _is_rectified(node: openvino.Node) -> bool:
    if node.get_type_name() == "MaxPool":
        return _is_rectified(node.input_value(0).get_node())
    return node.get_type_name() == "Relu"


def _constant(node: openvino.Node) -> openvino.Node | None:
    if node.get_type_name() == "Convert":  # Kernels are stored in fp16.
        node = node.input_value(0).get_node()
    return node if node.get_type_name() == "Constant" else None


def _rounded_kernel(node: openvino.Node) -> openvino.Output:
    constant = _constant(node)
    assert constant is not None
    kernel = constant.data.astype(np.float32)
    step = np.abs(kernel).max(axis=(1, 2, 3), keepdims=True).clip(min=1e-12) / 127
    whole = operations.constant(round_unbiased(kernel / step).clip(-127, 127).astype(np.int8))
    return operations.multiply(operations.convert(whole, "f32"), step).output(0)


def round_unbiased(kernel: np.ndarray) -> np.ndarray:
    """Round each filter's weights, passing every error on to the next weight.

    Rectified inputs are never negative, so errors that did not cancel would shift every answer.
    """
    sums = np.rint(kernel.reshape(len(kernel), -1).cumsum(axis=1, dtype=np.float64))
    return np.diff(sums, axis=1, prepend=0).reshape(kernel.shape)
