"""The photographs of one training."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from torch.utils.data import WeightedRandomSampler

from retina_monai.datasets import Record, find_records
from retina_monai.datasets.default import default_folder
from retina_monai.datasets.demo import DEMO
from retina_monai.datasets.labels import check_records, shows
from retina_monai.errors import InputError
from retina_monai.tasks import task_of


class TrainingData:
    """The training and validation splits of some data sets, checked. Test splits are left out.

    Args:
        folders: one folder or several; None for the task's usual one, or else the demo set.
        classes: what is to be learnt.
        fine_tuning: whether the network knows the classes already, so that one may be absent.
        unlabelled: whether training also gets the photographs without labels for ``classes``,
            which a teacher then labels.
    """

    def __init__(
        self,
        folders: str | Sequence[str] | None,
        classes: Sequence[str],
        fine_tuning: bool = False,
        unlabelled: bool = False,
    ) -> None:
        if isinstance(classes, str):
            raise InputError(f"classes must be a list such as \"['{classes}']\", got {classes!r}.")
        if folders is None:
            folders = str(default_folder(task_of(classes).data_set))
        # The command line turns a folder called 2024 into a number.
        named = folders if isinstance(folders, list | tuple) else [folders]
        records = find_records(list(map(str, named)), () if unlabelled else classes)
        self.folders = [Path(str(folder)).expanduser().absolute() for folder in named]
        self.training = [record for record in records if record.split == "train"]
        labelled = (record for record in records if record.classes & set(classes))
        self.validation = [record for record in labelled if record.split == "validation"]
        self.demo = all(record.source == DEMO for record in records)
        if not self.training or not self.validation:
            raise InputError(
                f"Training needs photographs to learn from and to validate on, but {self}."
            )
        check_records(self.training + self.validation)
        for name in classes:
            if not fine_tuning and not any(shows(record, [name]) for record in self.training):
                raise InputError(
                    f"No training photograph has any {name!r} marked, so it cannot be learnt. "
                    "Add masks that show it, or leave it out of --classes. If --initial_weights "
                    "know it already, add --data#fine_tuning True."
                )
        if not any(shows(record, classes) for record in self.validation):
            raise InputError(
                f"None of the validation photographs shows any {' or '.join(classes)}, so they "
                "cannot tell good weights from bad. Label at least two people's eyes that do. If "
                "you name the splits, put one of them in validation."
            )

    def __str__(self) -> str:
        return (
            f"{len(self.training)} for training and {len(self.validation)} for validation "
            f"are in {', '.join(map(str, self.folders))}"
        )

    @property
    def digest(self) -> str:
        """Stands for the names in each split, wherever their folders are."""
        names = [[record.name for record in split] for split in (self.training, self.validation)]
        return hashlib.sha256(json.dumps(names).encode()).hexdigest()

    def content_digests(self) -> dict[str, str]:
        """For each data set, a digest of the splits, photographs and labels that are used."""
        digests = defaultdict(hashlib.sha256)  # type: ignore[var-annotated]
        for record in self.training + self.validation:
            digests[record.source].update(
                repr((record.split, record.points, record.grade)).encode()
            )
            for file in (record.image, *(mask.path for mask in record.masks.values() if mask)):
                digests[record.source].update(file.read_bytes())
        return {name: digest.hexdigest()[:32] for name, digest in digests.items()}

    @staticmethod
    def items(records: Sequence[Record]) -> list[dict[str, Record]]:
        """Records as the dictionaries that MONAI's data sets hold."""
        return [{"record": record} for record in records]

    def sampler(self, count: int, shares: Mapping[str, float]) -> WeightedRandomSampler:
        """Draw ``count`` training photographs an epoch.

        Each data set named in ``shares`` gets that share of the draws, whatever its size. The
        others divide the rest, photograph by photograph.
        """
        sizes = Counter(record.source for record in self.training)
        if missing := sorted(set(shares) - set(sizes)):
            raise InputError(
                f"The recipe draws from {', '.join(missing)}, but --dataset_dir holds only "
                f"{', '.join(sizes)}. Add the data, or change --shares."
            )
        others = sum(size for source, size in sizes.items() if source not in shares)
        rest = max(1 - sum(shares.values()), 0) / max(others, 1)
        weights = [
            shares[record.source] / sizes[record.source] if record.source in shares else rest
            for record in self.training
        ]
        return WeightedRandomSampler(weights, count)
