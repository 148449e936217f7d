"""The photographs that a bundle's ``inference.json`` runs on."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from monai.data import IterableDataset

from retina_monai.batch.inputs import find_inputs
from retina_monai.errors import InputError

logger = logging.getLogger(__name__)


def find_photographs(path: str | None) -> list[dict[str, str]]:
    """``image`` and ``name`` of a photograph, or of those that ``segment`` finds in a folder."""
    if path is None:
        return []
    try:
        found = find_inputs([Path(str(path)).expanduser()], out=Path(os.devnull))
    except InputError:
        # MONAI wraps an error once for every component around it, but lets an exit through.
        message = f"error: --dataset_dir '{path}' is missing or has no photographs."
        raise SystemExit(message) from None
    return [{"image": source, "name": name} for name, source in found.photographs]


class SuitablePhotographs(IterableDataset):
    """Passes over damaged and unsuitable photographs, with a warning: they get no mask."""

    def __iter__(self) -> Iterator[Any]:
        if not self.data:
            raise SystemExit("error: Name a photograph or a folder of them with --dataset_dir.")
        assert self.transform is not None
        for item in self.data:
            try:
                yield self.transform(item)
            except RuntimeError as error:  # Compose's wrapping
                if not isinstance(error.__cause__, InputError):
                    raise
                logger.warning("No mask: %s", error.__cause__)


def single_batch(items: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """A batch of one. Photographs differ in size, and MONAI's collation cannot hold a grid."""
    (item,) = items
    return {**item, "image": item["image"][None]}
