"""Bring a finished output folder up to date with corrections. No network runs."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from retina_monai.artefacts import CameraArtefacts
from retina_monai.batch import layout
from retina_monai.batch.edited_masks import adopt_edits
from retina_monai.batch.finishing import (
    Summary,
    finish,
    join_participants,
    revise_all,
    some,
)
from retina_monai.batch.folder import OutputFolder
from retina_monai.batch.outputs import OutputOptions
from retina_monai.batch.participants import Participants
from retina_monai.batch.revision import pending_revisions
from retina_monai.errors import InputError
from retina_monai.ranks import Ranks
from retina_monai.review.file import read_review, write_review


def measure_folder(
    out: str | Path, reviews: Sequence[Path] = (), participants: Path | None = None
) -> Summary:
    """Do what ``retina-monai measure`` does: bring OUT up to date with people's corrections.

    Args:
        out: a folder that `segment_folders` has finished.
        reviews: files that the report saved, to merge into the folder's own.
        participants: replaces the table that was joined before.
    """
    folder, run = open_finished(Path(out))
    with folder.claimed():
        names = list(folder.load("inputs"))
        stored = folder.load("participants")
        joined = join_participants(participants, names, run["tasks"]) or (
            Participants(**stored) if stored else None
        )
        remarks = _merge_reviews(folder, reviews, names)
        for record in folder.records(names):
            adopt_edits(folder, record)
        revisions, misfits = pending_revisions(folder, names, {})
        options = OutputOptions(run["settings"]["probabilities"], run["settings"]["format"])
        revise_all(folder, revisions, options, Ranks())
        camera = CameraArtefacts.read(folder.path / layout.CAMERA)
        summary = finish(folder, names, run, camera, joined, misfits)
        return replace(summary, remarks=[*remarks, *summary.remarks])


def open_finished(out: Path) -> tuple[OutputFolder, dict[str, Any]]:
    """An output folder and its ``run.json``."""
    folder = OutputFolder(out)
    if not (out / layout.RUN).is_file() or not folder.load("inputs"):
        raise InputError(f"{str(out)!r} is not a folder that `retina-monai segment` has finished.")
    folder.check_summaries()
    run = json.loads((out / layout.RUN).read_bytes())
    if "tasks" not in run:
        raise InputError(
            f"{str(out)!r} is from release 0.4.0, which kept too little to measure it again. "
            "Run `retina-monai segment` into it once more; masks that you edited are kept."
        )
    return folder, run


def _merge_reviews(folder: OutputFolder, files: Sequence[Path], names: Sequence[str]) -> list[str]:
    remarks, known = [], set(names)
    for file, review in [(file, read_review(file)) for file in files]:
        if strays := [name for name in review if name not in known]:
            remarks.append(f"In {file}, but not among these photographs: {some(strays)}.")
        fitting = {
            r.name: review[r.name]
            for r in folder.records(known.intersection(review))
            if review[r.name].photograph == r.identity[0]
        }
        if others := sorted(known.intersection(review) - fitting.keys()):
            remarks.append(
                f"In {file}, but made on another photograph of that name: {some(others)}."
            )
        if lost := folder.review.merge(fitting):
            write_review(folder.earlier / f"replaced-{len(remarks)}-{layout.REVIEW}", lost)
            remarks.append(f"Reviewed twice, so that the later review counts: {some(list(lost))}.")
    return remarks
