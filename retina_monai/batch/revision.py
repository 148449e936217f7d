"""Lay decisions over finished photographs, and write their outputs again. No network runs."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from retina_monai.artefacts import CameraArtefacts, find_artefacts
from retina_monai.batch import edited_masks, layout, raw
from retina_monai.batch.folder import OutputFolder
from retina_monai.batch.outputs import OutputOptions, write_reported
from retina_monai.batch.record import Record, digest_of
from retina_monai.findings import Decisions, Reported
from retina_monai.report.view import read_for_overlay
from retina_monai.review.entry import Entry
from retina_monai.tasks import TASKS


class Revision(NamedTuple):
    """All that is to be laid over one photograph's raw findings, besides its edited masks."""

    name: str
    artefacts: list[int]
    entry: Entry | None


def pending_revisions(
    folder: OutputFolder, names: Sequence[str], artefacts: dict[str, list[int]]
) -> tuple[list[Revision], list[str]]:
    """The photographs whose outputs lag behind, and those whose corrections were set aside.

    ``artefacts`` has the lesions to set aside where that is news.
    """
    review, revisions, misfits = folder.review.read(), [], []
    for record in folder.records(names):
        if not record.findings:  # Its corrections wait until it can be read again.
            continue
        entry = review.get(record.name)
        if entry and entry.photograph != record.identity[0]:
            folder.review.move([record.name], folder.earlier / layout.REVIEW)
            entry = None
            misfits.append(record.name)
        if not edited_masks.fit(folder, record):
            folder.set_aside(f"{layout.CORRECTIONS}/{record.name}")
            misfits.append(record.name)
        if record.name in artefacts or record.decided != _digest(folder, record, entry):
            revisions.append(
                Revision(record.name, artefacts.get(record.name, record.artefacts), entry)
            )
    return revisions, sorted(set(misfits))


def look_for_artefacts(
    folder: OutputFolder, names: Sequence[str], known: CameraArtefacts | None
) -> tuple[CameraArtefacts, dict[str, list[int]]]:
    """The cameras' artefacts, and the lesions to set aside in each photograph where that is news.

    Args:
        folder: holds a record for each of ``names``.
        names: the photographs to compare, in order.
        known: artefacts from an earlier run, or None to set nothing aside.
    """
    judged, before, photographs = [], [], []
    for record in folder.records(names):
        if "spots" in record.findings:
            judged.append(record.name)
            before.append(record.artefacts)
            photographs.append(raw.load_detections(record.findings))
    if known is None:
        return CameraArtefacts(), {n: [] for n, old in zip(judged, before, strict=True) if old}

    recurring = find_artefacts(photographs)
    explained = [known.explain(photograph) for photograph in photographs]
    new = [found & ~old for found, old in zip(recurring, explained, strict=True)]
    camera = known | CameraArtefacts.summarise(photographs, new)
    changes = {}
    for name, old, photograph, found, is_known in zip(
        judged, before, photographs, recurring, explained, strict=True
    ):
        # A photograph too poor to tell its eye is no witness, but has the others' dust.
        is_artefact = found | is_known if photograph.eye else camera.explain(photograph)
        if (numbers := np.flatnonzero(is_artefact).tolist()) != old:
            changes[name] = numbers
    return camera, changes


def load_reported(
    folder: OutputFolder, record: Record, entry: Entry | None
) -> tuple[Reported, Decisions]:
    """A photograph's findings under all decisions, and the decisions without the review's."""
    edits = edited_masks.kept_edits(folder, record)
    findings = raw.load_findings(folder.path, record.name, record.findings)
    findings = edited_masks.with_edits(findings, edits)
    # A mask that a person edited already lacked the artefacts, and numbers its lesions anew.
    unreviewed = Decisions.of_artefacts(() if "lesions" in edits else record.artefacts)
    return findings.decided(entry.over(findings, unreviewed) if entry else unreviewed), unreviewed


def revise(folder: OutputFolder, revision: Revision, options: OutputOptions) -> None:
    """Make one photograph's masks, pictures and rows again from its raw findings."""
    name, artefacts, entry = revision
    (record,) = folder.records([name])
    edits = edited_masks.kept_edits(folder, record)
    reported, unreviewed = load_reported(folder, replace(record, artefacts=artefacts), entry)
    findings, decisions = reported.findings, reported.decisions

    is_changed = decisions.set_aside != unreviewed.set_aside or any(
        (decisions.kinds, decisions.added, decisions.landmarks, decisions.kept)
    )
    review = {
        "corrected": int(is_changed or not edits.keys().isdisjoint(findings.found)),
        # Other weights may have found lesions that nobody has looked at.
        "reviewed": int(
            entry is not None and entry.reviewed and entry.findings == record.identity[1]
        ),
        "grade": entry and entry.grade,
        "note": entry and entry.note,
    }
    decided = _digest(folder, record, entry)
    if not (decided or record.decided):
        # Only artefacts changed. A dusty camera brings nearly every photograph here.
        others = [task for task in findings.found if "lesions" not in (task, *TASKS[task].needs)]
        reported = replace(reported, settled=others)
    record = replace(record, row=record.row | review, artefacts=artefacts, decided=decided)
    picture = read_for_overlay(folder.path / layout.viewer_of(name), findings.field)
    with folder.staging() as staged:
        write_reported(staged, record, reported, unreviewed, picture, options)
        folder.revise(record.reporting(reported), staged)


def _digest(folder: OutputFolder, record: Record, entry: Entry | None) -> str:
    """Of the edited masks, then after a slash of the entry; empty if there is neither."""
    edits = edited_masks.kept_edits(folder, record)
    parts = [digest_of(path) for path in edits.values()], entry and vars(entry)
    digests = (
        hashlib.sha256(json.dumps(part).encode()).hexdigest() if part else "" for part in parts
    )
    return "/".join(digests).removesuffix("/")
