"""Label maps as 3D Slicer has them: one slice, lying on the photograph as ITK reads it.

ITK takes a picture's dots per inch for its spacing, and ignores its EXIF orientation.
"""

from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from retina_monai.imaging.formats import open_image_file
from retina_monai.imaging.picture import open_picture

#: The EXIF orientations that are not their own inverse.
_INVERSE = {6: 8, 8: 6}


def is_volume(path: Path) -> bool:
    with open_image_file(path) as (_, kind):
        return kind in ("nifti", "nrrd")


def write_volume(path: Path, labels: np.ndarray, photograph: Path) -> None:
    """Write an upright label map as NRRD or NIfTI of size (width, height, 1)."""
    import SimpleITK  # only MONAI Label's environment has it

    orientation = _orientation(photograph)
    volume = SimpleITK.GetImageFromArray(
        _turn(labels, _INVERSE.get(orientation, orientation))[None]
    )
    if SimpleITK.ImageFileReader.GetImageIOFromFileName(str(photograph)):
        header = SimpleITK.ImageFileReader()
        header.SetFileName(str(photograph))
        header.ReadImageInformation()
        size = header.GetDimension()
        direction, shared = np.eye(3), slice(min(size, 3))
        direction[shared, shared] = np.reshape(header.GetDirection(), (size, size))[shared, shared]
        volume.SetDirection(direction.ravel().tolist())
        volume.SetSpacing((*header.GetSpacing(), 1.0)[:3])
        volume.SetOrigin((*header.GetOrigin(), 0.0)[:3])
    SimpleITK.WriteImage(volume, str(path), useCompression=True)


def to_upright(labels: np.ndarray, photograph: Path) -> np.ndarray:
    """Turn a slice that was drawn on the photograph as ITK reads it."""
    return _turn(labels, _orientation(photograph))


def _orientation(photograph: Path) -> int:
    with open_image_file(photograph) as (file, kind):
        exif = open_picture(file).getexif() if kind == "picture" else {}
        return exif.get(ExifTags.Base.Orientation, 1)


def _turn(labels: np.ndarray, orientation: int) -> np.ndarray:
    image = Image.fromarray(labels)
    image.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(image, in_place=True)
    return np.asarray(image)
