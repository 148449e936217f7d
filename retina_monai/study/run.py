"""One row with one seed: its folder, and its way through the training command."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import torch

from retina_monai.bundling.configs import write_json
from retina_monai.errors import InputError
from retina_monai.model_spec import TRAIN_CONFIG
from retina_monai.study.catalogue import Row
from retina_monai.study.protocol import Protocol
from retina_monai.training.checkpoints import LAST
from retina_monai.training.recipes import Recipe, upgraded


@dataclass(frozen=True)
class Run:
    """An ordinary training run in the folder ``output`` of a study."""

    protocol: Protocol
    output: Path
    row: Row
    seed: int

    @property
    def folder(self) -> Path:
        return self.output / f"{self.row.name}-seed{self.seed}"

    @property
    def conditions_file(self) -> Path:
        # Not in the run's folder, which must be empty when a training starts.
        return self.output / "conditions" / f"{self.folder.name}.json"

    def check(self) -> None:
        """Refuse a run that began under other conditions than today's."""
        if not self.conditions_file.is_file():
            raise InputError(f"'{self.folder}' was not made by this study. Name another OUT.")
        then = upgraded(without_demo(json.loads(self.conditions_file.read_bytes())))
        now = self.protocol.conditions(self.row)
        if changed := [key for key in now | then if now.get(key) != then.get(key)]:
            raise InputError(
                f"'{self.folder}' ({then['steps']} steps) differs from this call in "
                f"{', '.join(changed[:5])}, so the two cannot share a table. Name another OUT."
            )

    def train(self, minutes: float | None) -> bool:
        """Start or go on. False if ``minutes`` ran out first."""
        protocol = self.protocol
        settings: dict[str, object] = {"dataset_dir": str(protocol.training_folder(self.row))}
        if minutes is not None:
            settings["time_budget"] = minutes
        if (self.folder / TRAIN_CONFIG).is_file():
            settings |= {"config_file": str(self.folder / TRAIN_CONFIG), "resume": str(self.folder)}
        else:
            write_json(self.conditions_file, protocol.conditions(self.row))
            settings |= {
                "config_file": list(map(str, protocol.config_files(self.row))),
                "output_dir": str(self.folder),
                "seed": self.seed,
                "epochs": protocol.epochs,
                "steps_per_epoch": protocol.steps_per_epoch,
            }
        arguments = [f"--{name}={value!r}" for name, value in settings.items()]
        command = [sys.executable, "-m", "monai.bundle", "run", "training", *arguments]
        subprocess.run(command, check=True)
        last = torch.load(self.folder / LAST, map_location="cpu", weights_only=True, mmap=True)
        return last["epoch"] == protocol.epochs


def begun_runs(protocol: Protocol, output: Path) -> list[Run]:
    """The study's runs in ``output`` by row and seed, all checked against ``protocol``."""
    runs = []
    for row in protocol.study.rows:
        names = (re.fullmatch(rf"{row.name}-seed(\d+)", path.name) for path in output.iterdir())
        seeds = sorted(int(name[1]) for name in names if name)
        runs += [Run(protocol, output, row, seed) for seed in seeds]
    for run in runs:
        run.check()
    return runs


def without_demo(conditions: Recipe) -> Recipe:
    """0.4.0 noted settings as ``$8 if @demo else 250``, which in a study is the latter."""
    text = re.sub(r"not @demo and |@demo or ", "", json.dumps(conditions))
    either = re.compile(r'"\$[^"]* if @demo else ([^"]*)"')
    return json.loads(either.sub(lambda match: match[1].replace("'", '"'), text))
