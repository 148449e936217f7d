"""The table of docs/compare.md: registration on real pairs, and lesions under made-up changes."""

import argparse
import csv
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from retina_monai import Segmenter
from retina_monai.comparison.pair import compare_findings
from retina_monai.comparison.registration import NotComparableError, Vessels, register
from retina_monai.datasets import Record, find_records
from retina_monai.datasets.labels import read_label
from retina_monai.geometry.components import Components, marked_pixels
from retina_monai.imaging.field import Field, find_field
from retina_monai.imaging.read import read_photograph
from retina_monai.inference.model import Model
from retina_monai.tasks.lesions import LESIONS

#: The fraction of an eye's isolated lesions that are painted out.
_TAKEN_OUT = 0.3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds IDRiD, RIDB and DeepDRiD_small")
    parser.add_argument("--eyes", type=int, default=9, help="how many of IDRiD's test eyes")
    options = parser.parse_args()
    print("| Check | Result |\n|---|---|")
    real_pairs(options.data)
    tests = [r for r in find_records(options.data / "IDRiD", LESIONS) if r.split == "test"]
    made_up_changes(tests[:: len(tests) // options.eyes], Segmenter())


def real_pairs(data: Path) -> None:
    model = Model("subpixel_unet")

    def vessels(path: Path) -> Vessels:
        field = find_field(pixels := read_photograph(path).pixels)
        return Vessels(model.predict(pixels, field).label_map(), field)

    ridb = [(path.stem.split("_")[1], vessels(path)) for path in sorted(data.glob("RIDB/*.JPG"))]
    pairs = list(combinations(ridb, 2))
    same = _residuals((a[1], b[1]) for a, b in pairs if a[0] == b[0])
    print(
        f"| RIDB's 100 pairs of one eye | {len(same)} register; "
        f"median residual {np.median(same):.2f} px, largest {max(same):.2f} |"
    )
    others = [(a[1], b[1]) for a, b in pairs if a[0] != b[0]][::5][:200]
    print(f"| {len(others)} pairs of different eyes of RIDB | {len(_residuals(others))} accepted |")

    with (data / "DeepDRiD_small/quality.csv").open() as file:
        names = {
            r["image"] for r in csv.DictReader(file) if (r["split"], r["gradable"]) == ("test", "1")
        }
    fields = [
        (n, other)
        for n in sorted(names)
        if n != (other := n.replace("1.jpg", "2.jpg")) and other in names
    ]
    images = data / "DeepDRiD_small/images"
    found = _residuals((vessels(images / a), vessels(images / b)) for a, b in fields)
    print(
        f"| DeepDRiD's two fields of a gradable test eye "
        f"| {len(found)} of {len(fields)} register |",
        flush=True,
    )


def made_up_changes(records: Sequence[Record], segmenter: Segmenter) -> None:
    random, false, lesions, called, seconds = np.random.default_rng(0), [], 0, [], []
    for record in records:
        pixels = read_photograph(record.image).pixels
        started = time.perf_counter()
        before = segmenter.segment(pixels)
        segmenting = time.perf_counter() - started
        after = segmenter.segment(_photographed_again(pixels, before.field, random))
        started = time.perf_counter()
        changes = compare_findings(before.reported, after.reported).changes
        seconds.append((time.perf_counter() - started) / segmenting)
        false.append(sum(row["change"] in ("new", "resolved") for row in changes))
        lesions += len(changes)

        healed, taken = _painted_out(pixels, record, random)
        after = segmenter.segment(_photographed_again(healed, before.field, random))
        changes = compare_findings(after.reported, before.reported).changes
        called += [
            row["change"] == "new"
            for row in changes
            if row["later_area_px2"]
            and row["change"] != "not_seen"
            and taken[round(row["y"]), round(row["x"])]
        ]
    print(
        f"| {len(records)} diseased eyes against a copy that is moved, bent, relit, noisy and "
        f"saved again "
        f"| {sum(false)} false changes in {lesions} lesions ({sum(false) / lesions:.1%}); "
        f"median {np.median(false):g} an eye |"
    )
    print(
        f"| The same, with real lesions painted out of the earlier "
        f"| {sum(called)} of {len(called)} ({np.mean(called):.0%}) are called new |"
    )
    print(f"| Time for a pair, beyond segmenting | {np.median(seconds):.2f} of one photograph's |")


def _residuals(pairs: Iterable[tuple[Vessels, Vessels]]) -> list[float]:
    residuals = []
    for pair in pairs:
        with suppress(NotComparableError):
            residuals.append(register(*pair).residual_px)
    return residuals


def _photographed_again(
    pixels: np.ndarray, field: Field, random: np.random.Generator
) -> np.ndarray:
    height, width = field.shape
    rows, columns = np.mgrid[0.5:64, 0.5:64] / 64
    x, y = (
        (columns * width - field.centre[0]) / field.diameter,
        (rows * height - field.centre[1]) / field.diameter,
    )
    terms = np.dstack([np.ones_like(x), x, y, x * x, x * y, y * y])
    turn = random.normal(0, 0.06)
    warp = random.normal(0, 0.015, (6, 2)) + np.array(
        [[0, 0], [1, turn], [-turn, 1], *[[0, 0]] * 3]
    )
    places = cv2.resize(
        (terms @ warp * field.diameter + field.centre).astype(np.float32), (width, height)
    )
    light = np.exp(terms[..., :3] @ random.normal(0, 0.2, 3))[..., None] * random.uniform(
        0.9, 1.1, 3
    )
    moved = cv2.remap(pixels, places[..., 0], places[..., 1], cv2.INTER_LINEAR)
    relit = moved * cv2.resize(light.astype(np.float32), (width, height))
    relit += 2 * random.standard_normal(relit.shape, np.float32)
    seen = cv2.copyTo(cv2.convertScaleAbs(relit), field.mask().view(np.uint8))
    saved = cv2.imencode(".jpg", seen[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR_RGB))


def _painted_out(
    pixels: np.ndarray, record: Record, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The photograph without some small groups of its labelled lesions, and where they were."""
    labelled = np.logical_or.reduce([read_label(record.masks[k], pixels.shape) for k in LESIONS])
    groups = Components(
        *marked_pixels(cv2.dilate(labelled.view(np.uint8), np.ones((25, 25), np.uint8)))
    )
    chosen = ((groups.areas < 100**2) & (random.random(groups.count) < _TAKEN_OUT))[groups.ids]
    taken = np.zeros(labelled.shape, np.uint8)
    taken[groups.ys[chosen], groups.xs[chosen]] = 1
    return cv2.inpaint(pixels, taken, 5, cv2.INPAINT_TELEA), taken


if __name__ == "__main__":
    main()
