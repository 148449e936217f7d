"""Detections on healthy test eyes before and after camera artefacts are set aside, and its cost.

Each set is segmented by itself with `segment`'s defaults. A second run reuses the results in OUT.
"""

import argparse
import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from retina_monai import Segmenter
from retina_monai.batch import layout
from retina_monai.batch.folder import OutputFolder
from retina_monai.batch.raw import load_findings
from retina_monai.batch.record import Record
from retina_monai.batch.run import segment_folders
from retina_monai.datasets import find_records
from retina_monai.datasets.mask_files import read_mask
from retina_monai.tasks.lesions import LESIONS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds IDRiD, IDRiD_graded, RFMiD2 and RIDB")
    parser.add_argument("out", type=Path, help="where the results folders go")
    options = parser.parse_args()
    segmenter = Segmenter()

    def segmented(name: str, paths: Sequence[Path]) -> list[Record]:
        segment_folders(paths, options.out / name, lambda: segmenter)
        return list(OutputFolder(options.out / name).records(path.name for path in paths))

    print(
        "| Healthy eyes | Measured | Before, median / 90th percentile | After |\n|---|---|---|---|"
    )
    for name, paths in healthy_eyes(options.data):
        # A photograph with a blank count would pass for a clean one.
        counted = [r for r in segmented(name, paths) if r.row["ma_count"] is not None]
        before = _spread([len(r.lesions) + len(r.set_aside) for r in counted])
        after = _spread([len(r.lesions) for r in counted])
        print(f"| {name} | {len(counted)} of {len(paths)} | {before} | {after} |", flush=True)

    tests = [r for r in find_records(options.data / "IDRiD", LESIONS) if r.split == "test"]
    found = lost = 0
    for labelled, record in zip(tests, segmented("IDRiD", [r.image for r in tests]), strict=True):
        findings = load_findings(options.out / "IDRiD", record.name, record.findings)
        for kind, source in labelled.masks.items():
            if kind in findings.regions and source is not None:
                ys, xs = np.nonzero(read_mask(source.path))
                true = set(findings.numbers_at(kind, xs, ys).tolist()) - {-1}
                found, lost = found + len(true), lost + len(true.intersection(record.artefacts))
    print(
        f"\nOf {found} detections that overlap a labelled lesion of their kind in IDRiD's test "
        f"split, {lost} ({lost / found:.2%}) are in {layout.SET_ASIDE_TABLE}."
    )


def healthy_eyes(data: Path) -> Iterator[tuple[str, list[Path]]]:
    with (data / "RFMiD2/findings.csv").open() as file:
        rows = [r for r in csv.DictReader(file) if (r["split"], r["findings"]) == ("test", "WNL")]
    yield "RFMiD2", [data / "RFMiD2/images" / row["image"] for row in rows]
    yield "RIDB", sorted((data / "RIDB").glob("*.JPG"))
    graded = find_records(data / "IDRiD_graded", [])
    yield "IDRiD_graded", [r.image for r in graded if (r.split, r.grade) == ("test", 0)]


def _spread(counts: Sequence[int]) -> str:
    return " / ".join(f"{value:g}" for value in np.percentile(counts, [50, 90]).round(1))


if __name__ == "__main__":
    main()
