"""The CPU runtime: a bundle's ONNX file in OpenVINO, without torch."""

from __future__ import annotations

import platform
import threading
from functools import lru_cache
from pathlib import Path

import numpy as np

from retina_monai.inference import int8
from retina_monai.inference.openvino_graph import openvino, read_graph

#: A graph compiled for one shape of picture is a tenth faster, and a camera gives one or two
#: shapes. This many are kept over all streams, at about 130 MB each for RTNet.
KEPT_GRAPHS = 4


class OpenVinoRuntime:
    """Turns a prepared picture into probabilities.

    Convolutions run in int8 if the file has ranges for them, and the rest in bf16 on processors
    that have it. The cores are divided among ``streams`` pictures.
    """

    def __init__(self, weights: Path, streams: int) -> None:
        self._graph = read_graph(weights)
        self._core = openvino.Core()
        precision = self._core.get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name()
        # Elsewhere OpenVINO only imitates int8, slowly.
        is_x86 = platform.machine().lower() in ("x86_64", "amd64")
        if is_x86 and (ranges := int8.stored_ranges(self._graph)):
            int8.quantise(self._graph, ranges)
            precision = f"int8 and {precision}"
        self.name = f"openvino cpu {precision}"
        # Pinned threads could not move aside for those that read, measure and write.
        self._settings = {"NUM_STREAMS": streams, "ENABLE_CPU_PINNING": False}
        self._compiled_for = lru_cache(max(KEPT_GRAPHS // streams, 2))(self._compile)
        self._lock = threading.Lock()

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        with self._lock:
            request = self._compiled_for(picture.shape).create_infer_request()
        return request.infer([picture[None]], share_inputs=True, share_outputs=True)[0][0]

    def _compile(self, shape: tuple[int, ...]) -> openvino.CompiledModel:
        graph = self._graph.clone()
        graph.reshape([1, *shape])
        return self._core.compile_model(graph, "CPU", self._settings)
