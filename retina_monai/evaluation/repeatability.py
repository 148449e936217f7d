"""How well the measurements repeat between photographs of one eye."""

import csv
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np

from retina_monai.batch import layout
from retina_monai.batch.inputs import find_inputs
from retina_monai.batch.run import segment_folders
from retina_monai.errors import InputError
from retina_monai.evaluation.bootstrap import estimate
from retina_monai.evaluation.histogram import ratio
from retina_monai.evaluation.outputs import prepare_folder, write_scores
from retina_monai.evaluation.tables import Table, format_table, table_as_json
from retina_monai.inference.segmenter import Segmenter
from retina_monai.tasks import TASKS

_RIDB = r"^IM\d{6}_(\d+)\."


def report_repeatability(
    folder: Path, pattern: str | None, output: Path | None, weights: Sequence[Path] = ()
) -> None:
    """Segment a folder, and print and write the table.

    Args:
        folder: has a subfolder for each eye, unless ``pattern`` is given.
        pattern: a regular expression whose first group, in a file's name, says which eye it is.
        output: gets the scores, and the results of ``segment``.
        weights: runs to use in place of shipped models.
    """
    names = [each.name for each in find_inputs([folder], output or folder / "none").photographs]
    eyes = dict(zip(names, _eyes(names, pattern), strict=True))
    output = prepare_folder(output, "repeatability")
    if segment_folders([folder], output / "results", partial(Segmenter, bundles=weights)) is None:
        return
    with (output / "results" / layout.RESULTS).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    table: Table = {}
    for column in (c for task in TASKS.values() for c in task.columns if not c.regional):
        values: dict[str, list[float]] = defaultdict(list)
        for name, row in zip(sorted(eyes), rows, strict=True):
            if column.unit or column.compared or "fractal" in column.name:
                values[eyes[name]] += [float(row[column.name])] if row.get(column.name) else []
        groups = np.array(
            [(len(v), np.mean(v), np.var(v) * len(v)) for v in values.values() if v[1:]]
        )
        if len(groups) > 1 and not column.name.endswith(("_x", "_y")):
            within = float(np.sqrt(groups[:, 2].sum() / (groups[:, 0] - 1).sum()))
            table[column.name] = {
                "eyes": len(groups),
                "photographs": int(groups[:, 0].sum()),
                "mean": float(np.average(groups[:, 1], weights=groups[:, 0])),
                "icc": estimate(groups, intraclass_correlation),
                "repeatability": 1.96 * 2**0.5 * within,
            }
    print(f"[95% interval over eyes]\n{format_table('repeatability', table)}")
    write_scores(output, {"folder": str(folder), "repeatability": table_as_json(table)})
    print(f"\nThe table and the results are in {output}")


def intraclass_correlation(groups: np.ndarray) -> np.ndarray:
    """ICC(1,1) of ``(..., eyes, 3)``: each eye's count, mean, and sum of squares about that."""
    counts, means, squares = np.moveaxis(groups, -1, 0)
    eyes, total = counts.shape[-1], counts.sum(-1)
    overall = (counts * means).sum(-1, keepdims=True) / total[..., None]
    between = (counts * (means - overall) ** 2).sum(-1) / (eyes - 1)
    within = squares.sum(-1) / (total - eyes)
    typical = (total - (counts**2).sum(-1) / total) / (eyes - 1)
    return ratio(between - within, between + (typical - 1) * within)


def _eyes(names: Sequence[str], pattern: str | None) -> list[str]:
    if pattern is None and all(re.search(_RIDB, name) for name in names):
        pattern = _RIDB
    try:
        matches = [re.search(pattern, name) for name in names] if pattern else []
    except re.PatternError as error:
        raise InputError(f"--eye {pattern!r} is not a regular expression: {error}.") from None
    if None in matches:
        raise InputError(f"--eye {pattern!r} does not match {names[matches.index(None)]!r}.")
    eyes = [m[(m.lastindex and 1) or 0] for m in matches if m] or [
        str(PurePosixPath(n).parent) for n in names
    ]
    if sum(eyes.count(eye) > 1 for eye in set(eyes)) < 2:
        raise InputError(
            "Repeatability needs two or more eyes with two or more photographs each. Put each eye "
            "in a subfolder, or say which part of a name is the eye, as in --eye '^(.*)_shot'."
        )
    return eyes
