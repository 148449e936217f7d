"""Diabetic-retinopathy lesions and vessels in fundus photographs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from retina_monai.comparison.pair import Comparison, compare
    from retina_monai.inference.segmenter import Result, Segmenter

__all__ = ["Comparison", "Result", "Segmenter", "compare"]
__version__ = "0.5.0"


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `retina-monai --help` answers at once.
    if name in __all__:
        home = "inference.segmenter" if name in ("Result", "Segmenter") else "comparison.pair"
        return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
