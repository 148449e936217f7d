"""``segment`` and ``Segmenter`` beside one forward pass of the usual lesion network."""

from collections.abc import Iterator
from pathlib import Path

import segmentation_models_pytorch
import torch
from PIL import Image

from benchmarks.timing import Row, Usage, best_of, folder_of, run_python
from retina_monai import Segmenter
from retina_monai.datasets import find_records
from retina_monai.datasets.demo import builtin_photograph

BASELINE = "SE-ResNeXt-50 U-Net, one fp32 forward pass at 1024x1024"


def measure(idrid: Path, scratch: Path) -> Iterator[Row]:
    network = segmentation_models_pytorch.Unet(
        "se_resnext50_32x4d", encoder_weights=None, classes=5
    )
    image = torch.rand(1, 3, 1024, 1024)
    with torch.inference_mode():
        baseline = best_of(5, lambda: network.eval()(image))

    photographs = [record.image for record in find_records(idrid, ["ex"])]
    usage = _segment(photographs[-50:], scratch / "large")
    yield Row(
        "`segment`, each of 50 at 12 MP", usage.seconds / 50, BASELINE, baseline, usage.megabytes
    )
    for count in (10, 100):
        usage = _segment([builtin_photograph()] * count, scratch / f"small{count}")
        what = f"`segment`, each of {count} at 2 MP"
        yield Row(what, usage.seconds / count, "the same", baseline, usage.megabytes)

    again = _segment_again(scratch / "small100")
    yield Row(
        "The tables and the report again, for those 100", again.seconds, megabytes=again.megabytes
    )

    huge = scratch / "huge.jpg"
    Image.open(photographs[-1]).resize((13_400, 8_900)).save(huge, quality=95)
    usage = _segment([huge], scratch / "huge")
    yield Row(
        "`segment`, one at 119 MP from a cold start", usage.seconds, megabytes=usage.megabytes
    )

    segmenter = Segmenter()
    for size, path in (("12 MP", photographs[-1]), ("2 MP", builtin_photograph())):
        seconds = best_of(5, lambda path=path: segmenter.segment(path))  # type: ignore[misc]
        yield Row(f"`Segmenter.segment`, warm, {size}", seconds, "the same", baseline)

    monai = min(run_python(["-c", "import monai"]).seconds for _ in range(2))
    cold = min(_segment(photographs[-1:], scratch / f"cold{attempt}") for attempt in range(3))
    yield Row(
        "`segment`, one at 12 MP from a cold start",
        cold.seconds,
        "`import monai`",
        monai,
        cold.megabytes,
    )
    yield Row(
        "`--help`", min(run_python(["-m", "retina_monai", "--help"]) for _ in range(3)).seconds
    )


def _segment(photographs: list[Path], folder: Path) -> Usage:
    folder_of(photographs, folder / "in")
    return _segment_again(folder)


def _segment_again(folder: Path) -> Usage:
    return run_python(["-m", "retina_monai", "segment", folder / "in", "-o", folder / "out"])
