"""The CPU runtime: a bundle's ONNX file in OpenVINO, without torch."""

import threading
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from retina_monai.inference import int8
from retina_monai.inference.openvino_graph import CORE, openvino, operations, read_graph

#: A graph compiled for one shape of picture is a tenth faster, and a camera gives one or two
#: shapes. Each costs RTNet about 200 MB, so further shapes share one graph that takes any.
FIXED_GRAPHS = 2

# OpenVINO's bindings set up C++ statics on first use, and let go of the GIL while they do. A second
# thread then waits for the static while holding the GIL, which the first needs back: a deadlock.
# The statics belong to the process, so all runtimes take turns at whatever they do the first time.
_FIRST_USE = threading.Lock()


class OpenVinoRuntime:
    """Turns a prepared picture into probabilities.

    Convolutions run in int8 if the file has ranges for them, and the rest in bf16 on processors
    that have it. ``ranges`` replace the file's.
    """

    def __init__(self, weights: Path, ranges: Mapping[str, float] | None = None) -> None:
        with _FIRST_USE:
            self._graph = read_graph(weights)
            ranges = int8.stored_ranges(self._graph) if ranges is None else ranges
            precision = CORE.get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name()
            if int8.is_native() and ranges:
                int8.quantise(self._graph, ranges)
                precision = f"int8 and {precision}"
        self.name = f"openvino cpu {precision}"
        # Pinned threads could not move aside for those that read, measure and write.
        self._settings = {"NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}
        self._compiled: dict[tuple[int, ...] | None, openvino.CompiledModel] = {}
        self._lock = threading.Lock()

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        with self._lock:
            is_fixed = picture.shape in self._compiled or len(self._compiled) < FIXED_GRAPHS
            shape = picture.shape if is_fixed else None
            if shape not in self._compiled:
                with _FIRST_USE:
                    compiled = self._compile(shape)
                    maps = _infer(compiled.create_infer_request(), picture)
                self._compiled[shape] = compiled
                return maps
            request = self._compiled[shape].create_infer_request()
        return _infer(request, picture)

    def _compile(self, shape: tuple[int, ...] | None) -> openvino.CompiledModel:
        graph = self._graph.clone()
        # Channels last is how OpenVINO computes, and it is slow to reorder so few channels.
        maps = operations.transpose(graph.get_results()[0].input_value(0), [0, 2, 3, 1])
        graph = openvino.Model([maps], graph.get_parameters())
        if shape is not None:
            graph.reshape([1, *shape])
        return CORE.compile_model(graph, "CPU", self._settings)


def _infer(request: openvino.InferRequest, picture: np.ndarray) -> np.ndarray:
    maps = request.infer([picture[None]], share_inputs=True, share_outputs=True)[0][0]
    return maps.transpose(2, 0, 1)
