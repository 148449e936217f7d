"""The photographs that a bundle's ``inference.json`` runs on."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from monai.data import IterableDataset

from retina_monai.datasets.files import pictures_below
from retina_monai.errors import InputError

logger = logging.getLogger(__name__)


def find_photographs(path: str | None) -> list[dict[str, str]]:
    """``image`` and ``name`` of a photograph, or of those at any depth in a folder."""
    if path is None:
        return []
    given = Path(str(path)).expanduser()
    root, files = (given.parent, [given]) if given.is_file() else (given, pictures_below(given))
    if not files:
        # MONAI wraps an error once for every component around it, but lets an exit through.
        raise SystemExit(f"error: --dataset_dir '{path}' is missing or has no photographs.")
    return [{"image": str(file), "name": file.relative_to(root).as_posix()} for file in files]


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
