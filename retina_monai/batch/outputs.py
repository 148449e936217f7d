"""The files written for one photograph."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from retina_monai.batch import layout
from retina_monai.datasets.mask_files import LESION_COLOURS
from retina_monai.findings import Reported
from retina_monai.imaging import write
from retina_monai.imaging.quality import Status
from retina_monai.report import overlay, view
from retina_monai.tasks import TASKS

if TYPE_CHECKING:
    from retina_monai.inference.segmenter import Result


@dataclass(frozen=True)
class OutputOptions:
    """Whether to write probability maps, and the masks' format."""

    probabilities: bool = False
    format: Literal["png", "nifti"] = "png"


def write_outputs(root: Path, name: str, result: Result, options: OutputOptions) -> None:
    """Write the masks, the overlay and the viewer's files of photograph ``name`` under ``root``."""
    pixels = result.photograph.pixels
    view.write_photograph(root / layout.viewer_of(name), pixels, result.field)
    if options.probabilities:
        for kind, probability in result.probabilities():
            write.write_probability(root / layout.IMAGES / name / f"{kind}_prob.png", probability)
    small = overlay.shrink(pixels, overlay.OVERLAY_SIDE)
    write_reported(root, name, result.reported, result.status, small, options)


def write_reported(
    root: Path,
    name: str,
    reported: Reported,
    status: str,
    picture: np.ndarray,
    options: OutputOptions,
) -> None:
    """Write the files that decisions change. ``picture`` is the photograph at an overlay's size."""
    images, viewer = root / layout.IMAGES / name, root / layout.viewer_of(name)
    findings, nifti = reported.findings, options.format == "nifti"

    if findings.vessels is not None:
        write.write_mask(viewer / "vessels.png", findings.vessels)
        if nifti:
            write.write_nifti(images / "vessels.nii.gz", findings.vessels, findings.pixel_size_um)
        else:
            images.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(viewer / "vessels.png", images / "vessels.png")
    if reported.lesions is not None:
        if nifti:
            write.write_nifti(images / "lesions.nii.gz", reported.lesions, findings.pixel_size_um)
        else:
            write.write_label_map(images / "lesions.png", reported.lesions, LESION_COLOURS)

    outlines = {} if findings.lesions is None else overlay.trace_lesions(findings.lesions)
    view.write_view(viewer, reported, outlines)
    if reported.lesions is not None and reported.lesions is not findings.lesions:
        outlines = overlay.trace_lesions(reported.lesions)
    shape = findings.field.shape
    drawn = overlay.draw_findings(picture, shape, findings.vessels, outlines, reported.landmarks)
    if status != Status.UNSUITABLE:  # A bare overlay would look like a healthy eye.
        write.write_jpeg(images / "overlay.jpg", drawn)
    view.write_thumbnail(viewer, drawn)
