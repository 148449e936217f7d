"""The files written for one photograph."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from retina_monai.batch import layout
from retina_monai.batch.record import Record, digest_of
from retina_monai.errors import InputError
from retina_monai.findings import Decisions, Reported
from retina_monai.imaging import write
from retina_monai.imaging.quality import Status
from retina_monai.report import overlay, view
from retina_monai.tasks import TASKS, categories

if TYPE_CHECKING:
    from retina_monai.inference.segmenter import Result


@dataclass(frozen=True)
class OutputOptions:
    """Whether to write probability maps, and the masks' format: a key of `MASK_WRITERS`."""

    probabilities: bool = False
    format: str = "png"


def write_outputs(root: Path, record: Record, result: Result, options: OutputOptions) -> None:
    """Write the masks, the overlay and the viewer's files of a photograph under ``root``."""
    name, pixels = record.name, result.photograph.pixels
    view.write_photograph(root / layout.viewer_of(name), pixels, result.field)
    if options.probabilities:
        for kind, probability in result.probabilities():
            write.write_probability(root / layout.IMAGES / name / f"{kind}_prob.png", probability)
    small = overlay.shrink(pixels, overlay.OVERLAY_SIDE)
    write_reported(root, record, result.reported, result.reported.decisions, small, options)


def write_reported(
    root: Path,
    record: Record,
    reported: Reported,
    unreviewed: Decisions,
    picture: np.ndarray,
    options: OutputOptions,
) -> None:
    """Write the files that decisions change.

    ``unreviewed`` are the decisions without a person's, and ``picture`` is the photograph at an
    overlay's size.
    """
    name, status = record.name, record.row["status"]
    images, viewer = root / layout.IMAGES / name, root / layout.viewer_of(name)
    findings = reported.findings
    if reported.masks:
        images.mkdir(parents=True, exist_ok=True)
        MASK_WRITERS[options.format](root, record, reported)

    outlines = overlay.trace(findings.masks)
    view.write_view(viewer, reported, unreviewed, outlines, record.stamp)
    if reported.lesions is not findings.lesions:
        outlines = overlay.trace(reported.masks)
    shape = findings.field.shape
    drawn = overlay.draw_findings(picture, shape, reported.masks, outlines, reported.landmarks)
    if blank := [categories()[name].title for name in reported.unmeasured]:
        overlay.write_caption(drawn, f"Not measured: {', '.join(blank)}")
    if status != Status.UNSUITABLE:  # A bare overlay would look like a healthy eye.
        write.write_jpeg(images / "overlay.jpg", drawn)
    view.write_thumbnail(viewer, drawn)


def _write_png(root: Path, record: Record, reported: Reported) -> None:
    for name, labels in reported.new_masks.items():
        task = TASKS[name]
        path = root / layout.IMAGES / record.name / f"{task.file}.png"
        raw = root / layout.model_mask(record.name, task.file)
        if raw.is_file() and reported.found[name] is reported.findings.found[name]:
            shutil.copyfile(raw, path)  # Encoding a large mask again would take 20 ms.
        else:
            write.write_label_map(path, labels, task.colours)


def _write_nifti(root: Path, record: Record, reported: Reported) -> None:
    for name, labels in reported.new_masks.items():
        path = root / layout.IMAGES / record.name / f"{TASKS[name].file}.nii.gz"
        write.write_nifti(path, labels, reported.findings.pixel_size_um)


def _write_dicom(root: Path, record: Record, reported: Reported) -> None:
    """Beside the PNG files, which can be edited and which any input gets."""
    from retina_monai.batch.dicom_segmentation import write_segmentation  # slow to import

    _write_png(root, record, reported)
    if digest_of(Path(record.source)) != record.photograph:
        raise InputError(f"{record.name!r} has moved or changed: segment its folder again.")
    path = root / layout.IMAGES / record.name / "segmentation.dcm"
    write_segmentation(path, Path(record.source), reported, bool(record.row["corrected"]))


MASK_WRITERS: dict[str, Callable[[Path, Record, Reported], None]] = {
    "png": _write_png,
    "nifti": _write_nifti,
    "dicom": _write_dicom,
}
