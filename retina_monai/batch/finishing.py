"""The last steps of `segment` and `measure`: revisions, tables, and what is said at the end."""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from retina_monai.artefacts import CameraArtefacts
from retina_monai.batch import columns, layout
from retina_monai.batch.folder import OutputFolder
from retina_monai.batch.inputs import as_text
from retina_monai.batch.outputs import OutputOptions
from retina_monai.batch.participants import Participants
from retina_monai.batch.pool import default_threads, map_unordered
from retina_monai.batch.record import digest_of
from retina_monai.batch.revision import Revision, revise
from retina_monai.batch.summary import write_summaries
from retina_monai.errors import printable
from retina_monai.findings import ARTEFACT
from retina_monai.ranks import Ranks


@dataclass(frozen=True)
class Summary:
    """How a run went.

    Attributes:
        report: the page to open.
        statuses: how many photographs have each status.
        reused: how many of them an earlier run had already done.
        passed_over: how many files were not photographs.
        artefacts: how many detections were set aside as the camera's.
        earlier: where results were moved that the run would otherwise have destroyed.
        demo: whether any of the weights come from a demo training.
        remarks: about corrections and the table of participants.
    """

    report: Path
    statuses: dict[str, int]
    reused: int
    passed_over: int
    artefacts: int
    earlier: Path | None
    demo: bool
    remarks: Sequence[str] = ()

    def __str__(self) -> str:
        total = sum(self.statuses.values())
        counts = ", ".join(f"{count} {status}" for status, count in self.statuses.items() if count)
        lines = [f"{total} photograph{'' if total == 1 else 's'}: {counts}."]
        if self.reused:
            lines.append(f"Already done by an earlier run: {self.reused}.")
        if self.passed_over:
            lines.append(f"Passed over, as not photographs: {self.passed_over}.")
        if self.artefacts:
            lines.append(
                f"Detections set aside as the camera's dust or reflexes: {self.artefacts}. "
                f"{layout.SET_ASIDE_TABLE} lists them."
            )
        lines += self.remarks
        if self.earlier:
            lines.append(f"Results that this run would have lost were moved to {self.earlier}")
        if self.demo:
            lines.append("DEMO WEIGHTS: these results say nothing about a real eye.")
        lines.append(f"Report: {self.report.absolute()}")
        return "\n".join(printable(as_text(line)) for line in lines)


def join_participants(
    path: Path | None, names: Sequence[str], tasks: Sequence[str]
) -> Participants | None:
    taken = [column.name for column in columns.of_results(tasks)]
    return Participants.read(path, names, taken) if path else None


def finish(
    folder: OutputFolder,
    names: Sequence[str],
    run: dict[str, Any],
    camera: CameraArtefacts,
    participants: Participants | None,
    misfits: Sequence[str],
) -> Summary:
    tally: Counter[str] = Counter()
    for record in folder.records(names):
        tally.update({name: record.row.get(name, 0) for name in ("corrected", "reviewed")})
        tally["artefacts"] += sum(each["reason"] == ARTEFACT for each in record.set_aside)
    run |= {"artefacts": tally["artefacts"], "review": digest_of(folder.review.path)}
    folder.save("participants", vars(participants) if participants else {})
    write_summaries(folder, names, run, camera, participants)

    remarks = []
    if tally["corrected"] or tally["reviewed"]:
        remarks.append(f"Reviewed: {tally['reviewed']}. Corrected: {tally['corrected']}.")
    if misfits:
        remarks.append(
            f"Corrections were set aside, since the photograph changed: {some(misfits)}."
        )
    if participants and participants.strays:
        remarks.append(f"Participants' rows without a photograph: {some(participants.strays)}.")
    if participants and (lacking := [name for name in names if name not in participants.cells]):
        remarks.append(f"Photographs without a participant's row: {some(lacking)}.")
    return Summary(
        report=folder.path / layout.REPORT,
        statuses=run["photographs"],
        reused=0,
        passed_over=0,
        artefacts=run["artefacts"],
        earlier=folder.earlier if folder.earlier.exists() else None,
        demo=any(model["demo"] for model in run["models"].values()),
        remarks=remarks,
    )


def some(names: Sequence[str]) -> str:
    return f"{len(names)} ({', '.join(map(repr, names[:5]))}{', ...' * (len(names) > 5)})"


def revise_all(
    folder: OutputFolder, revisions: Sequence[Revision], options: OutputOptions, ranks: Ranks
) -> None:
    if own := ranks.share(revisions):
        with progress_bar("Measuring again", len(own), ranks) as progress:
            for _ in map_unordered(
                lambda each: revise(folder, each, options), own, default_threads()
            ):
                progress.update()
    ranks.gather(None)  # The tables wait for every rank.


def progress_bar(what: str, total: int, ranks: Ranks) -> tqdm:
    return tqdm(
        desc=what if ranks.count == 1 else f"{what} (rank 0 of {ranks.count})",
        total=total,
        bar_format="{l_bar}{bar}| {n}/{total} [{elapsed} gone, {remaining} left]",
        smoothing=0.05,
        mininterval=0.2 if sys.stderr.isatty() else 30,  # A log file keeps every update.
        disable=not ranks.leads,
    )
