"""The files written for one photograph."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from retina_monai.batch import layout
from retina_monai.datasets.mask_files import LESION_COLOURS
from retina_monai.imaging import write
from retina_monai.imaging.quality import Status
from retina_monai.report import overlay, view

if TYPE_CHECKING:
    from retina_monai.inference.segmenter import Result


@dataclass(frozen=True)
class OutputOptions:
    """Whether to write probability maps, and the masks' format."""

    probabilities: bool = False
    format: Literal["png", "nifti"] = "png"


def write_outputs(root: Path, name: str, result: Result, options: OutputOptions) -> None:
    """Write the masks, the overlay and the viewer's files of photograph ``name`` under ``root``."""
    images = root / layout.IMAGES / name
    viewer = root / layout.REPORT_FILES / layout.key_of(name)
    nifti, pixel_size_um = options.format == "nifti", result.photograph.pixel_size_um

    vessels_png = None
    if result.vessels is not None:
        vessels_png = (viewer if nifti else images) / "vessels.png"  # The viewer needs a PNG.
        write.write_mask(vessels_png, result.vessels)
        if nifti:
            write.write_nifti(images / "vessels.nii.gz", result.vessels, pixel_size_um)
    if result.lesions is not None:
        if nifti:
            write.write_nifti(images / "lesions.nii.gz", result.lesions, pixel_size_um)
        else:
            write.write_label_map(images / "lesions.png", result.lesions, LESION_COLOURS)
    if options.probabilities:
        for kind, probability in result.probabilities():
            write.write_probability(images / f"{kind}_prob.png", probability)

    # Each smaller picture is made from the one before.
    shape = result.photograph.pixels.shape
    picture = overlay.shrink(result.photograph.pixels, view.VIEWER_SIDE)
    small = overlay.shrink(picture, overlay.OVERLAY_SIDE)
    outlines = {} if result.lesions is None else overlay.trace_lesions(result.lesions)
    drawn = overlay.draw_findings(small, shape, result.vessels, outlines, result.landmarks)
    if result.status != Status.UNSUITABLE:  # A bare overlay would look like a healthy eye.
        write.write_jpeg(images / "overlay.jpg", drawn)
    view.write_view(
        viewer,
        picture,
        drawn,
        shape,
        vessels_file=vessels_png.relative_to(root).as_posix() if vessels_png else None,
        outlines=outlines,
        lesions=result.lesion_table,
        landmarks=result.landmarks,
    )
