"""The CPU runtime: a bundle's ONNX file in OpenVINO, without torch."""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np

from retina_monai.errors import InputError

# OpenVINO reports every import to a server unless it cannot import its telemetry.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402


class OpenVinoRuntime:
    """Turns a prepared picture into probabilities, in bf16 on processors that have it."""

    def __init__(self, weights: Path) -> None:
        try:
            compiled = openvino.Core().compile_model(weights, "CPU")
        except RuntimeError as error:
            raise InputError(f"'{weights}' is not a readable ONNX model.") from error
        self._request = compiled.create_infer_request()
        precision = compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        self.name = f"openvino cpu {precision}"

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        return self._request.infer([picture[None]], share_inputs=True)[0][0]
