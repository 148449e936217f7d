"""The CPU runtime: a bundle's ONNX file in OpenVINO, without torch."""

import threading
from pathlib import Path

import numpy as np

from retina_monai.inference import int8
from retina_monai.inference.openvino_graph import openvino, read_graph

#: A graph compiled for one shape of picture is a tenth faster, and a camera gives one or two
#: shapes. Each costs RTNet about 200 MB, so further shapes share one graph that takes any.
FIXED_GRAPHS = 2


class OpenVinoRuntime:
    """Turns a prepared picture into probabilities.

    Convolutions run in int8 if the file has ranges for them, and the rest in bf16 on processors
    that have it.
    """

    def __init__(self, weights: Path) -> None:
        self._graph = read_graph(weights)
        self._core = openvino.Core()
        precision = self._core.get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name()
        if int8.is_native() and (ranges := int8.stored_ranges(self._graph)):
            int8.quantise(self._graph, ranges)
            precision = f"int8 and {precision}"
        self.name = f"openvino cpu {precision}"
        # Pinned threads could not move aside for those that read, measure and write.
        self._settings = {"NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}
        self._compiled: dict[tuple[int, ...] | None, openvino.CompiledModel] = {}
        self._lock = threading.Lock()

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        with self._lock:
            request = self._compiled_for(picture.shape).create_infer_request()
        return request.infer([picture[None]], share_inputs=True, share_outputs=True)[0][0]

    def _compiled_for(self, shape: tuple[int, ...]) -> openvino.CompiledModel:
        is_fixed = shape in self._compiled or len(self._compiled) < FIXED_GRAPHS
        key = shape if is_fixed else None
        if key not in self._compiled:
            graph = self._graph.clone()
            if is_fixed:
                graph.reshape([1, *shape])
            self._compiled[key] = self._core.compile_model(graph, "CPU", self._settings)
        return self._compiled[key]
