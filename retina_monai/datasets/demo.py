"""The built-in photograph, and the small drawn set that is used when there is no other data."""

import tempfile
from importlib.resources import files
from pathlib import Path

import platformdirs
from PIL import Image

from retina_monai.datasets.synthetic import draw_eye
from retina_monai.tasks.lesions import LESIONS
from retina_monai.tasks.vessels import VESSELS

#: The demo set's folder name, and so the ``source`` of its records.
DEMO = "demo"

_VERSION = 1  # raise this when the drawing changes, or users keep their cached copy
_SHAPE = (352, 400)
_SPLITS = ("train",) * 8 + ("validation",) * 2 + ("test",) * 2


def builtin_photograph() -> Path:
    """scikit-image's ``retina``: a healthy left eye (Mikael Häggström, CC0)."""
    return Path(str(files("skimage") / "data" / "retina.jpg"))


def demo_location() -> Path:
    """Where the demo set is kept, in the user's cache folder."""
    return platformdirs.user_cache_path("retina-monai") / f"v{_VERSION}" / DEMO


def demo_folder() -> Path:
    """The demo set, written on first use."""
    folder = demo_location()
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch) / DEMO
            _write(draft)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.is_dir():  # otherwise another process was quicker
                    raise
    return folder


def _write(folder: Path) -> None:
    for seed, split in enumerate(_SPLITS):
        pixels, masks = draw_eye(seed, _SHAPE)
        arrays = {"images": pixels} | {f"masks/{n}": masks[n] for n in (VESSELS, *LESIONS)}
        for subfolder, array in arrays.items():
            path = folder / split / subfolder / f"demo_{seed:02}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(array).save(path)
