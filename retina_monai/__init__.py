"""Diabetic-retinopathy lesions and vessels in fundus photographs."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from retina_monai.inference.segmenter import Result, Segmenter

__all__ = ["Result", "Segmenter"]
__version__ = "0.4.0"


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `retina-monai --help` answers at once.
    if name in __all__:
        from retina_monai.inference import segmenter

        return getattr(segmenter, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
