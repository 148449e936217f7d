"""Segment folders of photographs into an output folder."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from retina_monai.artefacts import CameraArtefacts
from retina_monai.batch import layout
from retina_monai.batch.folder import OutputFolder
from retina_monai.batch.inputs import Input, as_text, find_inputs, with_distinct_names
from retina_monai.batch.outputs import OutputOptions
from retina_monai.batch.pool import default_threads, map_unordered
from retina_monai.batch.revision import look_for_artefacts, revise
from retina_monai.batch.summary import describe_run, write_summaries
from retina_monai.batch.worker import Worker
from retina_monai.errors import printable
from retina_monai.imaging.quality import Status
from retina_monai.ranks import Ranks, joined_ranks

if TYPE_CHECKING:
    from retina_monai.inference.segmenter import Segmenter

_REUSED = "reused"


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
    """

    report: Path
    statuses: dict[str, int]
    reused: int
    passed_over: int
    artefacts: int
    earlier: Path | None
    demo: bool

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
        if self.earlier:
            lines.append(f"Results that this run would have lost were moved to {self.earlier}")
        if self.demo:
            lines.append("DEMO WEIGHTS: these results say nothing about a real eye.")
        lines.append(f"Report: {self.report.absolute()}")
        return "\n".join(printable(as_text(line)) for line in lines)


def segment_folders(
    paths: Sequence[str | Path],
    out: str | Path,
    make_segmenter: Callable[[], Segmenter],
    options: OutputOptions | None = None,
    keep_artefacts: bool = False,
) -> Summary | None:
    """Do what ``retina-monai segment`` does. Under torchrun, only rank 0 returns a summary.

    Args:
        paths: photographs, and folders to search.
        out: the output folder. What it already holds is used again where it is still right.
        make_segmenter: `Segmenter`, or a function that returns one. It is called once the paths
            are known to be good, and before anything is written.
        options: probability maps and the masks' format.
        keep_artefacts: set nothing aside as the camera's.
    """
    options = options or OutputOptions()
    with joined_ranks() as ranks, ExitStack() as claim:
        # Only the leader searches and claims, so that every rank works from the same list.
        plan = None
        found = find_inputs(paths, Path(out)) if ranks.leads else None
        segmenter = make_segmenter()
        if found is not None:
            folder = OutputFolder(Path(out))
            claim.enter_context(folder.claimed())
            photographs = with_distinct_names(found.photographs, folder.ignores_case())
            folder.switch_to(photographs, found.roots)
            plan = folder, replace(found, photographs=photographs)
        folder, inputs = ranks.follow_leader(plan)

        worker = Worker(segmenter, folder, options)
        own_tally = _work_through(worker, ranks.share(inputs.photographs), ranks)
        tally = sum(ranks.gather(own_tally), Counter[str]())
        names = [photograph.name for photograph in inputs.photographs]
        known = None if keep_artefacts else segmenter.camera_artefacts
        camera = _set_artefacts_aside(folder, names, known, options, ranks)
        if not ranks.leads:
            return None

        run = describe_run(segmenter.describe(), options, inputs, tally)
        run["settings"] |= {"keep_artefacts": keep_artefacts, "known_artefacts": len(known or ())}
        run["artefacts"] = sum(len(record.artefacts) for record in folder.records(names))
        write_summaries(folder, names, segmenter.columns, run, camera)
        return Summary(
            report=folder.path / layout.REPORT,
            statuses=run["photographs"],
            reused=tally[_REUSED],
            passed_over=inputs.passed_over,
            artefacts=run["artefacts"],
            earlier=folder.earlier if folder.earlier.exists() else None,
            demo=any(model["demo"] for model in run["models"].values()),
        )


def _set_artefacts_aside(
    folder: OutputFolder,
    names: Sequence[str],
    known: CameraArtefacts | None,
    options: OutputOptions,
    ranks: Ranks,
) -> CameraArtefacts:
    """The leader compares all photographs, and the ranks share the writing."""
    camera, changes = ranks.follow_leader(
        look_for_artefacts(folder, names, known) if ranks.leads else None
    )
    if own := ranks.share(changes):
        with progress_bar("Camera artefacts", len(own), ranks) as progress:
            for _ in map_unordered(
                lambda new: revise(folder, *new, options), own, default_threads()
            ):
                progress.update()
    ranks.gather(None)  # The tables wait for every rank.
    return camera


def progress_bar(what: str, total: int, ranks: Ranks) -> tqdm:
    return tqdm(
        desc=what if ranks.count == 1 else f"{what} (rank 0 of {ranks.count})",
        total=total,
        bar_format="{l_bar}{bar}| {n}/{total} [{elapsed} gone, {remaining} left]",
        smoothing=0.05,
        mininterval=0.2 if sys.stderr.isatty() else 30,  # A log file keeps every update.
        disable=not ranks.leads,
    )


def _work_through(worker: Worker, photographs: Sequence[Input], ranks: Ranks) -> Counter[str]:
    tally: Counter[str] = Counter()
    with progress_bar("Segmenting", len(photographs), ranks) as progress:
        for outcome in map_unordered(worker, photographs, default_threads()):
            tally[outcome.status] += 1
            tally[_REUSED] += outcome.reused
            if outcome.status == Status.FAILED:
                line = printable(f"Failed: '{outcome.name}': {outcome.message}")
                progress.write(line, file=sys.stderr)
            progress.update()
    return tally
