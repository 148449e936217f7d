"""A bundle's two files of weights, which must stay a pair."""

from pathlib import Path

from retina_monai.atomic import write_bytes
from retina_monai.errors import InputError
from retina_monai.model_spec import ONNX_WEIGHTS, TORCH_WEIGHTS


def copy_weights(source: Path, target: Path) -> None:
    """Copy both files from one bundle's folder to another's, or neither."""
    names = (TORCH_WEIGHTS, ONNX_WEIGHTS)
    for name in names:
        if not (source / name).is_file():
            raise InputError(f"'{source}' has no weights: {name} is missing.")
    for name in names:
        write_bytes(target / name, (source / name).read_bytes())
