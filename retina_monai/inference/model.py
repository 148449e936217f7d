"""One trained bundle, ready to predict."""

import hashlib
from ctypes import CDLL
from pathlib import Path
from typing import Protocol

import numpy as np

from retina_monai.errors import InputError
from retina_monai.imaging.field import Field
from retina_monai.imaging.grid import Grid
from retina_monai.imaging.prediction import Prediction
from retina_monai.imaging.preprocessing import Preprocessing
from retina_monai.imaging.tiles import predict_picture
from retina_monai.model_spec import ONNX_WEIGHTS, TORCH_WEIGHTS, ModelSpec
from retina_monai.shipped import bundle_folder
from retina_monai.tasks import TASKS

WEIGHTS = {"openvino": ONNX_WEIGHTS, "torch": TORCH_WEIGHTS}


class Runtime(Protocol):
    """From a picture to probabilities, for any thread."""

    name: str

    def __call__(self, picture: np.ndarray) -> np.ndarray: ...


class Model:
    """A shipped model by name, or the folder of a run or bundle. Threads may share it.

    Args:
        name_or_folder: such as ``"rtnet"``, or a path.
        runtime: ``"openvino"``, ``"torch"``, or ``"auto"``: torch where it finds a GPU.
    """

    def __init__(self, name_or_folder: str | Path, runtime: str = "auto") -> None:
        if runtime == "auto":
            runtime = "torch" if has_gpu() else "openvino"
        if runtime not in WEIGHTS:
            raise InputError(f"runtime must be auto, openvino or torch, got {runtime!r}.")
        self.folder = bundle_folder(name_or_folder)
        self.spec = ModelSpec.read(self.folder)
        self.task = TASKS[self.spec.task]
        self.preprocessing = Preprocessing(self.spec.diameter, self.spec.enhancement)
        weights = self.folder / WEIGHTS[runtime]
        if not weights.is_file():
            raise InputError(f"'{self.folder}' has no weights: {WEIGHTS[runtime]} is missing.")
        self.sha256 = hashlib.sha256(weights.read_bytes()).hexdigest()
        self.runtime = self._open(runtime, weights)
        self.runtime_name = self.runtime.name

    def _open(self, runtime: str, weights: Path) -> Runtime:
        # Importing torch takes longer than segmenting a dozen photographs.
        if runtime == "torch":
            from retina_monai.inference.torch_runtime import TorchRuntime

            return TorchRuntime(self.spec, weights)
        from retina_monai.inference.openvino_runtime import OpenVinoRuntime

        return OpenVinoRuntime(weights)

    def predict(self, pixels: np.ndarray, field: Field) -> Prediction:
        """Probabilities for an RGB photograph."""
        return self.predict_prepared(*self.preprocessing(pixels, field))

    def predict_prepared(self, picture: np.ndarray, grid: Grid) -> Prediction:
        """The same from the result of ``preprocessing``, which models may share."""
        spec, inside = self.spec, grid.inside.astype(np.float32)
        maps = np.multiply(self.probabilities(picture), inside, order="C")
        return Prediction(spec.classes, spec.thresholds, grid, maps, spec.least_peak)

    def probabilities(self, picture: np.ndarray) -> np.ndarray:
        """The network's answer (classes, height, width) for a prepared picture."""
        return predict_picture(picture, self.runtime, self.spec.tile, self.task.margin)


def has_gpu() -> bool:
    # Asking for the driver first spares machines without one the import of torch.
    for driver in ("libcuda.so.1", "nvcuda.dll"):
        try:
            CDLL(driver)
        except OSError:
            continue
        from retina_monai.inference.torch_runtime import has_usable_gpu

        return has_usable_gpu()
    return False
