"""The files written for one photograph."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from retina_monai.batch import layout
from retina_monai.batch.record import Record
from retina_monai.findings import Decisions, Reported
from retina_monai.imaging import write
from retina_monai.imaging.quality import Status
from retina_monai.report import overlay, view
from retina_monai.tasks import TASKS, Task, categories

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
    for task in (TASKS[task] for task in reported.masks):
        images.mkdir(parents=True, exist_ok=True)
        MASK_WRITERS[options.format](root, name, task, reported)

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


def _write_png(root: Path, name: str, task: Task, reported: Reported) -> None:
    path = root / layout.IMAGES / name / f"{task.file}.png"
    raw = root / layout.model_mask(name, task.file)
    if raw.is_file() and reported.found[task.name] is reported.findings.found[task.name]:
        shutil.copyfile(raw, path)  # Encoding a large mask again would take 20 ms.
    else:
        write.write_label_map(path, reported.masks[task.name], task.colours)


def _write_nifti(root: Path, name: str, task: Task, reported: Reported) -> None:
    path = root / layout.IMAGES / name / f"{task.file}.nii.gz"
    write.write_nifti(path, reported.masks[task.name], reported.findings.pixel_size_um)


MASK_WRITERS: dict[str, Callable[[Path, str, Task, Reported], None]] = {
    "png": _write_png,
    "nifti": _write_nifti,
}
