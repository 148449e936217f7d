"""A step of each shipped recipe, beside the same network in fp32 with stock MONAI transforms."""

import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ignite.engine import Events
from monai import transforms
from monai.bundle import ConfigParser
from monai.data import DataLoader, Dataset
from monai.engines import SupervisedTrainer

from benchmarks.timing import Row
from retina_monai.shipped import bundle_folder

STEPS = 10


def measure(bundle: str, data: Path) -> Iterator[Row]:
    parser = ConfigParser()
    parser.read_config(bundle_folder(bundle) / "configs/train.json")
    parser.update(
        {
            "dataset_dir": str(data),
            "shares": {},
            "initial_weights": bundle,
            "steps_per_epoch": STEPS,
            "epochs": 1,
            "train::handlers": [],
        }
    )
    value = parser.get_parsed_content
    ours = value("train::trainer")
    ours_step, waiting = _time(ours)

    load, to_input = value("load"), value("to_input")
    whole = [to_input(load(item)) for item in value("train::dataset").data[:8]]
    batch_size = value("batch_size")
    items = [whole[index % len(whole)] for index in range(STEPS * batch_size)]
    stock = SupervisedTrainer(
        device=value("device"),
        max_epochs=1,
        train_data_loader=DataLoader(
            Dataset(items, _stock(value("crop_size"))), batch_size=batch_size
        ),
        network=value("network").to(memory_format=torch.contiguous_format),
        optimizer=value("optimizer"),
        loss_function=value("loss"),
        decollate=False,
    )
    what = f"{bundle}: a training step of {batch_size} crops, {waiting:.0%} of it spent on data"
    yield Row(what, ours_step, "fp32 with stock transforms", _time(stock)[0])


def _stock(size: int) -> Any:
    """The nearest equivalent of the recipe's augmentation, cropping first to be fair."""
    keys = ["image", "label"]
    return transforms.Compose(
        [
            transforms.RandSpatialCropd(keys, round(size * math.sqrt(2))),
            transforms.RandFlipd(keys, prob=0.5, spatial_axis=1),
            transforms.RandAffined(keys, (size, size), 1.0, rotate_range=math.pi, scale_range=0.25),
            transforms.RandScaleIntensityd("image", 0.4, prob=1.0, channel_wise=True),
            transforms.RandGaussianSmoothd("image", prob=0.3),
            transforms.RandGaussianNoised("image", prob=0.3),
        ]
    )


def _time(trainer: SupervisedTrainer) -> tuple[float, float]:
    """Seconds a step, and the share of them spent fetching batches, after two steps to warm up."""
    marks: dict[Events, list[float]] = {
        Events.GET_BATCH_COMPLETED: [],
        Events.ITERATION_COMPLETED: [],
    }
    for event, times in marks.items():
        trainer.add_event_handler(event, lambda _, times=times: times.append(time.perf_counter()))
    trainer.run()
    fetched, done = (np.array(times) for times in marks.values())
    step = np.diff(done[1:]).mean()
    return step, (fetched[2:] - done[1:-1]).mean() / step
