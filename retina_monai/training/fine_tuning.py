"""Fine-tune the model in use on saved labels, through the bundle's own training."""

import dataclasses
import logging
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from retina_monai.bundling.configs import write_configs, write_json
from retina_monai.datasets import Record, find_records
from retina_monai.datasets.labels import shows
from retina_monai.datasets.record import mask_sources
from retina_monai.datasets.splits import with_validation
from retina_monai.errors import InputError
from retina_monai.evaluation.calibrate import choose_thresholds, pooled_histograms
from retina_monai.inference.model import Model
from retina_monai.model_spec import TRAIN_CONFIG, ModelSpec
from retina_monai.tasks import TASKS
from retina_monai.training.history import REPORT, History
from retina_monai.training.recipes import fine_tuning_recipe

logger = logging.getLogger(__name__)

SPLITS = ("train", "validation")

#: A photograph and its label, by name.
Labelled = Mapping[str, tuple[Path, Path]]


@dataclasses.dataclass(frozen=True)
class Settings:
    """What a request may set. ``only_if_better`` sets aside a model whose mean AP has not risen."""

    max_epochs: int = 5
    steps_per_epoch: int = 20
    only_if_better: bool = True

    def __post_init__(self) -> None:
        for name in ("max_epochs", "steps_per_epoch"):
            if type(value := getattr(self, name)) is not int or value < 1:
                raise InputError(f"{name} must be a whole number above 0, got {value!r}.")
        if type(self.only_if_better) is not bool:
            raise InputError(f"only_if_better must be true or false, got {self.only_if_better!r}.")


def fine_tune(history: History, labelled: Labelled, settings: Settings) -> dict[str, Any]:
    """Add a run to the history, and return its report."""
    splits = _split(history, labelled)
    previous, run = history.current, history.new_run()
    spec = ModelSpec.read(previous)
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "labels")
        _copy_as_data_set(data, labelled, splits, history.task)
        recipe = {
            **fine_tuning_recipe(previous),
            "bundle_root": str(previous.absolute()),
            "dataset_dir": str(data),
            "output_dir": str(run.absolute()),
            "epochs": settings.max_epochs,
            "steps_per_epoch": settings.steps_per_epoch,
            "seed": int(run.name),
        }
        shutil.copytree(previous / "configs", Path(scratch, "configs"))  # for metadata and logging
        write_json(config := Path(scratch, TRAIN_CONFIG), recipe)
        _train(config, history.folder.parent)
        records = find_records(data, history.spec.classes)
        training, validation = ([r for r in records if r.split == split] for split in SPLITS)
        _calibrate(run, spec, training)
        before, after = (_scores(Model(bundle), validation) for bundle in (previous, run))

    improved = (after["average_precision"] or 0) > (before["average_precision"] or 0)
    report = {
        "model": str(run),
        "previous_model": str(previous),
        "used": improved or not settings.only_if_better,
        "improved": improved,
        "before": before,
        "after": after,
        **splits,
    }
    write_json(run / REPORT, report)
    logger.info("Fine-tuning: %s", {key: report[key] for key in report if key not in splits})
    return report


def _split(history: History, labelled: Labelled) -> dict[str, list[str]]:
    """A photograph keeps the split that it first had, so none is scored after being learnt."""
    task = TASKS[history.task]
    records = [
        Record(name, "", "train", image, mask_sources(label, task))
        for name, (image, label) in labelled.items()
    ]
    splits: dict[str, str] = {record.name: record.split for record in with_validation(records)}
    earlier = {
        name: s for report in history.reports().values() for s in SPLITS for name in report[s]
    }
    splits = {name: earlier.get(name, own) for name, own in sorted(splits.items())}
    new = [name for name in splits if name not in earlier]
    shown = {record.name for record in records if shows(record)}
    new.sort(key=shown.__contains__)
    if len(shown) > 1 and shown & set(new) and all(splits[name] == "train" for name in shown):
        splits[new.pop()] = "validation"
    for split in SPLITS:
        if new and split not in splits.values():
            splits[new.pop()] = split
    if len(set(splits.values())) < len(SPLITS):
        raise InputError(
            f"Fine-tuning needs {history.task} labels of a photograph to learn from and of another "
            f"to validate on, but has {len(labelled)}: label more."
        )
    return {split: [name for name, own in splits.items() if own == split] for split in SPLITS}


def _copy_as_data_set(
    folder: Path, labelled: Labelled, splits: Mapping[str, Sequence[str]], task: str
) -> None:
    for split, names in splits.items():
        for number, name in enumerate(names):
            for kind, file in zip(("images", f"masks/{task}"), labelled[name], strict=True):
                # Readers go by content, and the number keeps similar names apart.
                copy = folder / split / kind / f"{number}_{name}.png"
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)  # Windows refuses symbolic links to most users.


def _train(config: Path, working_directory: Path) -> None:
    """In a process of its own, which keeps its memory, logging and failures from the server."""
    command = [sys.executable, "-u", "-m", "monai.bundle", "run", "training"]
    line = ""
    with subprocess.Popen(
        [*command, "--config_file", str(config)],
        cwd=working_directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        for line in process.stdout or ():
            logger.info(line.rstrip())
    if process.returncode:
        raise InputError(f"Fine-tuning failed, and the model is unchanged. {line.strip()}")


def _calibrate(run: Path, previous: ModelSpec, training: Sequence[Record]) -> None:
    """Choose thresholds anew, since fine-tuning shifts the probabilities.

    Not on validation, as a long training does: that is a photograph or two, and has yet to be
    scored. A class that nobody marked keeps its threshold.
    """
    write_configs(run, previous)
    chosen = choose_thresholds(Model(run), training)
    write_configs(run, dataclasses.replace(previous, thresholds=chosen))


def _scores(model: Model, records: Sequence[Record]) -> dict[str, Any]:
    """Average precision and Dice of each class that the records show, and their means."""
    classes = {
        name: {
            "average_precision": histogram.average_precision(),
            "dice": histogram.dice(model.spec.thresholds[name]),
        }
        for name, histogram in pooled_histograms(model, records).items()
    }
    means = {
        score: sum(of[score] for of in classes.values()) / len(classes) if classes else None
        for score in ("average_precision", "dice")
    }
    return {**means, "classes": classes}
