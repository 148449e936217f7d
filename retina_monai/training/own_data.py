"""Fine-tune a shipped model, and compare the two on photographs that neither has learnt from."""

import math
import shlex
from collections.abc import Sequence
from pathlib import Path

from retina_monai.evaluation.bootstrap import Estimate
from retina_monai.evaluation.run import differences, evaluate
from retina_monai.evaluation.tables import Table
from retina_monai.shipped import SHIPPED, bundle_folder
from retina_monai.training.recipes import Recipe, fine_tuning_recipe
from retina_monai.training.tracking import log_scores
from retina_monai.training.workflow import run_recipe


def fine_tune_shipped(task: str, folders: Sequence[str], settings: Recipe) -> Path:
    """Train with the bundle's own recipe but for ``settings``, and return the run's folder."""
    bundle = bundle_folder(SHIPPED[task])
    recipe = fine_tuning_recipe(bundle) | {"bundle_root": str(bundle), "dataset_dir": list(folders)}
    recipe |= settings
    # Choosing the epoch on the validation photographs would flatter the new weights there.
    run = run_recipe(recipe | {"val_interval": recipe["epochs"]})
    print()
    shipped, new = evaluate([SHIPPED[task], run], folders, output=run / "comparison")
    log_scores(run, new)
    gains = [_gain(differences(*pair)) for pair in zip(new, shipped, strict=True)]
    print(f"\n{_advice([gain for gain in gains if gain is not None], run)}")
    return run


def _gain(tables: dict[str, Table]) -> Estimate | None:
    """In the first score of the first table, which for masks is the average precision."""
    rows = next(iter(tables.values()), {})
    firsts = [next(iter(row.values())) for name, row in rows.items() if name != "mean"]
    defined = [gain for gain in firsts if isinstance(gain, Estimate) and math.isfinite(gain.value)]
    return Estimate.mean(defined) if defined else None


def _advice(gains: Sequence[Estimate], run: Path) -> str:
    if not gains:
        return "Keep the shipped model: the held-back photographs cannot compare the two."
    gain = Estimate.mean(gains)
    low, high = gain.interval
    said = (
        f"On the held-back photographs, the new weights score {gain.value:+.3f} against the shipped"
    )
    said += f" [{low:+.3f}, {high:+.3f}]." if low < high else "."
    if gain.value <= 0:
        return f"{said}\nKeep the shipped model."
    doubt = "" if low > 0 else " So few photographs cannot rule out chance: label more to be sure."
    return (
        f"{said}\nUse the new one, with --bundle {shlex.quote(str(run))}{'.' * bool(doubt)}{doubt}"
    )
