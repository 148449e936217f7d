"""Lay decisions over finished photographs, and write their outputs again. No network runs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from retina_monai.artefacts import CameraArtefacts, find_artefacts
from retina_monai.batch import layout, raw
from retina_monai.batch.folder import OutputFolder
from retina_monai.batch.outputs import OutputOptions, write_reported
from retina_monai.findings import Decisions
from retina_monai.report.view import read_for_overlay


def look_for_artefacts(
    folder: OutputFolder, names: Sequence[str], known: CameraArtefacts | None
) -> tuple[CameraArtefacts, list[tuple[str, list[int]]]]:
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
        return CameraArtefacts(), [(n, []) for n, old in zip(judged, before, strict=True) if old]

    recurring = find_artefacts(photographs)
    explained = [known.explain(photograph) for photograph in photographs]
    new = [found & ~old for found, old in zip(recurring, explained, strict=True)]
    camera = known | CameraArtefacts.summarise(photographs, new)
    changes = []
    for name, old, photograph, found, is_known in zip(
        judged, before, photographs, recurring, explained, strict=True
    ):
        # A photograph too poor to tell its eye is no witness, but has the others' dust.
        is_artefact = found | is_known if photograph.eye else camera.explain(photograph)
        if (numbers := np.flatnonzero(is_artefact).tolist()) != old:
            changes.append((name, numbers))
    return camera, changes


def revise(folder: OutputFolder, name: str, artefacts: list[int], options: OutputOptions) -> None:
    """Make one photograph's masks, pictures and rows again from its raw findings."""
    (record,) = folder.records([name])
    findings = raw.load_findings(folder.path, name, record.findings)
    reported = findings.decided(Decisions.of_artefacts(artefacts))
    picture = read_for_overlay(folder.path / layout.viewer_of(name), findings.field)
    with folder.staging() as staged:
        write_reported(staged, name, reported, record.row["status"], picture, options)
        folder.revise(replace(record.reporting(reported), artefacts=artefacts), staged)
