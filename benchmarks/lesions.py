"""Compare lesion models without a test split: ``python -m benchmarks.lesions DATA BUNDLE...``.

Eight labelled validation photographs cannot tell two trainings apart, and a threshold alone moves
any count. So each model is shown at several values of ``least_peak``, with its sensitivity on
copies of those photographs beside its detections on healthy and diseased eyes of four cameras.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from retina_monai.allocator import keep_freed_memory
from retina_monai.datasets import Record, find_records
from retina_monai.datasets.labels import read_label
from retina_monai.evaluation.histogram import ScoreHistogram
from retina_monai.imaging.field import find_field
from retina_monai.imaging.grid import Grid
from retina_monai.imaging.read import read_photograph
from retina_monai.inference.model import Model
from retina_monai.tasks.lesions import LESIONS

PEAKS = (0.6, 0.7, 0.8, 0.85, 0.9, 0.95)


@dataclass(frozen=True)
class Sample:
    """A photograph of a ``group``; ``truth`` (classes, height, width) is from 0 to 255."""

    group: str
    pixels: np.ndarray
    truth: np.ndarray | None = None


def samples(data: Path) -> Iterator[Sample]:
    """Validation photographs, and all but the test split of two sets that lesions never see."""

    def split(name: str, *splits: str) -> list[Record]:
        return [record for record in find_records(data / name, ()) if record.split in splits]

    rfmid, hrf = split("RFMiD2", "validation"), split("HRF", "train", "validation")
    graded = split("IDRiD_graded", "validation")
    groups = {
        "healthy IDRiD": [record for record in graded if record.grade == 0],
        "healthy RFMiD2": [record for record in rfmid if record.grade == 0][::2],
        "healthy HRF, unseen": [record for record in hrf if "dr" not in record.name],
        "healthy CHASE, unseen": split("CHASE_DB1", "train", "validation"),
        "diseased IDRiD": [record for record in graded if record.grade][::2],
        "diseased HRF, unseen": [record for record in hrf if "dr" in record.name],
    }
    for group, records in groups.items():
        yield from (Sample(group, _pixels(record)) for record in records)
    for record in groups["healthy IDRiD"][::3]:
        yield Sample("healthy, dark JPEG", _saved(_pixels(record) // 3, 60))

    hosts = zip(groups["healthy RFMiD2"], groups["healthy CHASE, unseen"][::2], strict=False)
    for record, (rfmid_host, chase_host) in zip(split("IDRiD", "validation"), hosts, strict=False):
        pixels = _pixels(record)
        masks = [read_label(record.masks[name], pixels.shape) for name in LESIONS]
        whole = Sample("as taken", pixels, 255 * np.array(masks, np.uint8))
        yield whole
        for diameter in (1024, 800):
            small = _shrunk(whole, diameter)
            yield Sample(f"field of {diameter}", _saved(small.pixels, 90), small.truth)
        yield _moved("moved into RFMiD2", whole, _pixels(rfmid_host))
        yield _moved("moved into CHASE", whole, _pixels(chase_host))


def _pixels(record: Record) -> np.ndarray:
    return read_photograph(record.image).pixels


def _saved(pixels: np.ndarray, quality: int) -> np.ndarray:
    encoded = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))


def _shrunk(sample: Sample, diameter: int) -> Sample:
    assert sample.truth is not None
    grid = Grid(find_field(sample.pixels), diameter)
    truth = np.array([grid.to_grid(plane) for plane in sample.truth])
    return Sample(sample.group, grid.to_grid(sample.pixels), truth)


def _moved(group: str, donor: Sample, host: np.ndarray) -> Sample:
    """Multiply the host by each lesion's ratio to the retina that inpainting puts in its place."""
    field = find_field(host)
    donor = _shrunk(donor, round(field.diameter) - 2)
    assert donor.truth is not None
    region = cv2.dilate((donor.truth.max(axis=0) > 64).view(np.uint8), np.ones((3, 3), np.uint8))
    ratio = (donor.pixels + 4.0) / (cv2.inpaint(donor.pixels, region, 3, cv2.INPAINT_TELEA) + 4.0)
    shift = np.array(field.centre) - np.array(region.shape[::-1]) / 2
    move, size = np.column_stack([np.eye(2), shift.round()]), host.shape[1::-1]
    pixels = host * cv2.warpAffine(ratio, move, size, borderValue=(1, 1, 1))
    truth = np.array([cv2.warpAffine(plane, move, size) for plane in donor.truth])
    return Sample(group, pixels.round().clip(0, 255).astype(np.uint8), truth * field.mask())


class Tally:
    """One model's detections, and the true lesions that they find, by their peak probability."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.detections: dict[str, list[list[np.ndarray]]] = defaultdict(list)
        self.lesions: dict[str, list[list[np.ndarray]]] = defaultdict(list)
        self.pooled: dict[str, list[ScoreHistogram]] = defaultdict(
            lambda: [ScoreHistogram() for _ in LESIONS]
        )

    def add(self, sample: Sample) -> None:
        prediction = self.model.predict(sample.pixels, find_field(sample.pixels))
        detections, lesions = [], []
        for index, plane in enumerate(prediction.maps):
            regions, peaks = _peaks(plane >= 0.5, plane)
            detections.append(peaks[1:])
            if sample.truth is not None:
                truth = prediction.grid.to_grid(sample.truth[index]) > 127
                lesions.append(_peaks(truth, peaks[regions])[1][1:])
                inside = prediction.grid.inside
                self.pooled[sample.group][index] += ScoreHistogram.of(plane, truth, inside)
        if lesions:
            self.lesions[sample.group].append(lesions)
        else:
            self.detections[sample.group].append(detections)

    def __str__(self) -> str:
        lines = [f"{self.model.folder}\n{'least_peak':22}" + "".join(f"{p:<17}" for p in PEAKS)]
        for group, eyes in self.detections.items():
            counts = np.array([[_kept(kind) for kind in eye] for eye in eyes])
            cells = [
                f"{np.median(of):g}/{np.percentile(of, 90):.1f}/{of.mean():.1f}"
                for of in counts.sum(axis=1).T
            ]
            means = counts[..., PEAKS.index(0.85)].mean(axis=0).round(1)
            lines.append(_line(group, cells, f"median/90th/mean; by kind at 0.85 {means}"))
        for group, eyes in self.lesions.items():
            kinds = [np.concatenate(kind) for kind in zip(*eyes, strict=True)]
            found = np.array([100 * _kept(kind) / len(kind) for kind in kinds])
            areas = np.array([of.average_precision() for of in self.pooled[group]])
            cells = [" ".join(f"{share:.0f}" for share in shares) for shares in found.T]
            lines.append(
                _line(group, cells, f"% found; AUC-PR {areas.round(3)} {areas.mean():.3f}")
            )
        return "\n".join(lines)


def _peaks(mask: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mask's regions, numbered from 1, and the largest value in each."""
    count, regions = cv2.connectedComponents(mask.view(np.uint8))
    peaks = np.zeros(count, np.float32)
    np.maximum.at(peaks, regions[mask], values[mask])
    return regions, peaks


def _kept(peaks: np.ndarray) -> np.ndarray:
    return (peaks[:, None] >= PEAKS).sum(axis=0)


def _line(group: str, cells: list[str], remark: str) -> str:
    return f"{group:22}" + "".join(f"{cell:17}" for cell in cells) + remark


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.lesions", description=__doc__)
    parser.add_argument("data", type=Path, help="holds IDRiD, IDRiD_graded, RFMiD2, HRF, CHASE_DB1")
    parser.add_argument("bundles", nargs="+", help="shipped models' names, or runs' folders")
    options = parser.parse_args()
    keep_freed_memory()
    tallies = [Tally(Model(bundle)) for bundle in options.bundles]
    for sample in samples(options.data):
        for tally in tallies:
            tally.add(sample)
    print(*tallies, sep="\n\n")


if __name__ == "__main__":
    main()
