"""OpenVINO, imported so that it reports to nobody, and its reading of an ONNX file."""

import sys
from pathlib import Path

from retina_monai.errors import InputError

# OpenVINO reports every import to a server unless it cannot import its telemetry.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402
from openvino import opset13 as operations  # noqa: E402

__all__ = ["openvino", "operations", "read_graph"]


def read_graph(weights: Path) -> openvino.Model:
    try:
        return openvino.Core().read_model(weights)
    except RuntimeError as error:
        raise InputError(f"'{weights}' is not a readable ONNX model.") from error
