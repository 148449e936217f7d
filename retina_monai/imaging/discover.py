"""Which of a folder's files are photographs."""

from pathlib import Path

from retina_monai.errors import InputError
from retina_monai.imaging.formats import open_image_file
from retina_monai.imaging.picture import open_picture

#: A file named like this is tried even if it is damaged or cannot be decoded here (as with HEIC),
#: so that it is reported as failed rather than passed over.
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".ppm", ".pgm", ".pnm"),
    *(".gif", ".webp", ".jp2", ".dcm", ".dicom", ".nii", ".nii.gz", ".nrrd", ".ppm.gz"),
    *(".heic", ".heif", ".avif", ".jxl"),
)


def is_photograph_file(path: str | Path) -> bool:
    """Whether to try this file: it is named like an image or begins like one, and is not hidden."""
    path = Path(path)
    name = path.name.lower()
    if name.startswith(".") or name == "dicomdir":
        return False
    if not path.is_file():
        return not path.exists() and name.endswith(IMAGE_SUFFIXES)  # a dangling link must fail
    return name.endswith(IMAGE_SUFFIXES) or _begins_like_an_image(path)


def _begins_like_an_image(path: Path) -> bool:
    try:
        with open_image_file(path) as (file, kind):
            return kind != "picture" or bool(open_picture(file).format)
    except InputError:
        return False
