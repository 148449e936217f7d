"""The ``run`` entry of a bundle's ``evaluate.json``."""

from collections.abc import Sequence

from retina_monai.evaluation.command import main


def evaluate(bundle: str, data: str | Sequence[str] | None, split: str, output: str | None) -> None:
    """Score a bundle's weights as ``make evaluate`` does."""
    folders = data if isinstance(data, list | tuple) else [] if data is None else [data]
    arguments = [f"--weights={bundle}", f"--split={split}", *(f"--data={f}" for f in folders)]
    if output is not None:
        arguments.append(f"--output={output}")
    if code := main(arguments):
        raise SystemExit(code)
