"""Segment folders of photographs into an output folder."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from retina_monai.artefacts import CameraArtefacts
from retina_monai.batch.finishing import (
    Summary,
    finish,
    join_participants,
    progress_bar,
    revise_all,
)
from retina_monai.batch.folder import OutputFolder
from retina_monai.batch.inputs import Input, find_inputs, with_distinct_names
from retina_monai.batch.outputs import OutputOptions
from retina_monai.batch.pool import default_threads, map_unordered
from retina_monai.batch.revision import look_for_artefacts, pending_revisions
from retina_monai.batch.summary import describe_run
from retina_monai.batch.worker import Worker
from retina_monai.errors import printable
from retina_monai.imaging.quality import Status
from retina_monai.ranks import Ranks, joined_ranks

if TYPE_CHECKING:
    from retina_monai.inference.segmenter import Segmenter

_REUSED = "reused"


def segment_folders(
    paths: Sequence[str | Path],
    out: str | Path,
    make_segmenter: Callable[[], Segmenter],
    options: OutputOptions | None = None,
    keep_artefacts: bool = False,
    participants: Path | None = None,
) -> Summary | None:
    """Do what ``retina-monai segment`` does. Under torchrun, only rank 0 returns a summary.

    Args:
        paths: photographs, and folders to search.
        out: the output folder. What it already holds is used again where it is still right.
        make_segmenter: `Segmenter`, or a function that returns one. It is called once the paths
            are known to be good, and before anything is written.
        options: probability maps and the masks' format.
        keep_artefacts: set nothing aside as the camera's.
        participants: a table whose columns join ``results.csv`` by file name.
    """
    options = options or OutputOptions()
    with joined_ranks() as ranks, ExitStack() as claim:
        # Only the leader searches and claims, so that every rank works from the same list.
        plan = joined = None
        found = find_inputs(paths, Path(out)) if ranks.leads else None
        segmenter = make_segmenter()
        if found is not None:
            folder = OutputFolder(Path(out))
            claim.enter_context(folder.claimed())
            photographs = with_distinct_names(found.photographs, folder.ignores_case())
            # Now, and not hours from now.
            joined = join_participants(
                participants, [each.name for each in photographs], segmenter.tasks
            )
            folder.review.read()
            folder.switch_to(photographs, found.roots)
            plan = folder, replace(found, photographs=photographs)
        folder, inputs = ranks.follow_leader(plan)

        worker = Worker(segmenter, folder, options)
        own_tally = _work_through(worker, ranks.share(inputs.photographs), ranks)
        tally = sum(ranks.gather(own_tally), Counter[str]())
        names = [photograph.name for photograph in inputs.photographs]
        known = None if keep_artefacts else segmenter.camera_artefacts
        camera, revisions, misfits = CameraArtefacts(), None, list[str]()
        if ranks.leads:  # It compares all photographs, and the ranks share the writing.
            camera, artefacts = look_for_artefacts(folder, names, known)
            revisions, misfits = pending_revisions(folder, names, artefacts)
        revise_all(folder, ranks.follow_leader(revisions), options, ranks)
        if not ranks.leads:
            return None

        run = describe_run(segmenter.describe(), options, inputs, tally)
        run["settings"] |= {"keep_artefacts": keep_artefacts, "known_artefacts": len(known or ())}
        summary = finish(folder, names, run, camera, joined, misfits)
        return replace(summary, reused=tally[_REUSED], passed_over=inputs.passed_over)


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
