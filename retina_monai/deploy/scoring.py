"""The ``run`` entry of a bundle's ``evaluate.json``."""

from collections.abc import Sequence
from pathlib import Path

from retina_monai.errors import InputError
from retina_monai.evaluation import run


def evaluate(bundle: str, data: str | Sequence[str] | None, split: str, output: str | None) -> None:
    """Score a bundle's weights as ``make evaluate`` does."""
    folders = data if isinstance(data, list | tuple) else [] if data is None else [data]
    try:
        run.evaluate(
            [Path(str(bundle))], [*map(str, folders)], split, Path(str(output)) if output else None
        )
    except InputError as error:
        raise SystemExit(f"error: {error}") from None
