"""OpenVINO, imported so that it reports to nobody, and its reading of an ONNX file."""

import sys
from pathlib import Path

from retina_monai.errors import InputError

# OpenVINO reports every import to a server unless it cannot import its telemetry.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402
from openvino import opset13 as operations  # noqa: E402

__all__ = ["CORE", "openvino", "operations", "read_graph"]

#: One for the process. Each core swaps the thread's signal stack for its own, and back when it is
#: freed. Freed out of order, they leave a dangling one, and the next signal is a segfault.
CORE = openvino.Core()


def read_graph(weights: Path) -> openvino.Model:
    try:
        return CORE.read_model(weights)
    except RuntimeError as error:
        raise InputError(f"'{weights}' is not a readable ONNX model.") from error
