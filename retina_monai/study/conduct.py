"""Take a study's runs one after another, and keep its table up to date."""

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from retina_monai.atomic import write_bytes
from retina_monai.errors import InputError
from retina_monai.study.catalogue import Row
from retina_monai.study.curves import plot_study
from retina_monai.study.protocol import Protocol
from retina_monai.study.result import RESULT, Result, read_results, score_run
from retina_monai.study.run import Run, begun_runs
from retina_monai.study.table import markdown, write_csv


def conduct(
    name: str,
    protocol: Protocol,
    output: Path,
    rows: Sequence[Row],
    seeds: Sequence[int],
    minutes: float | None,
) -> bool:
    """Train and score what is not finished. False if a training failed.

    Several processes may share ``output``: each passes over the runs that another has.
    """
    try:
        (output / "locks").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder '{output}' cannot be made: {error.strerror}.") from error
    started = time.monotonic()
    states: dict[str, str] = {}
    table = _publish(name, protocol, output)
    # Seed by seed, so that a study that is cut short has every row.
    for run in (Run(protocol, output, row, seed) for seed in seeds for row in rows):
        left = None if minutes is None else minutes - (time.monotonic() - started) / 60
        if "paused" in states.values():
            left = 0
        states[run.folder.name] = state = _advance(name, run, left)
        if state == "trained and scored":
            table = _publish(name, protocol, output)
    print(table, *(f"{folder}: {state}" for folder, state in states.items()), sep="\n")
    print(f"The runs, and the table and curves of those that are finished, are in {output}")
    if {"paused", "waiting"} & set(states.values()):
        print("The time budget is spent. The same command goes on from here.")
    return "failed" not in states.values()


def _advance(name: str, run: Run, minutes: float | None) -> str:
    try:
        held = FileLock(run.output / "locks" / run.folder.name).acquire(blocking=False)
    except Timeout:
        return "in another process"
    with held:
        if (run.folder / RESULT).is_file():
            return "finished earlier"
        if minutes is not None and minutes <= 0:
            return "waiting"
        begun_runs(run.protocol, run.output)  # A recipe may have been edited in the meantime.
        print(f"== {run.folder.name}: {run.protocol.steps} steps", flush=True)
        try:
            if not run.train(minutes):
                return "paused"
        except subprocess.CalledProcessError:
            return "failed"
        print(f"== {run.folder.name}: scoring", flush=True)
        score_run(run, name)
        return "trained and scored"


def _publish(name: str, protocol: Protocol, output: Path) -> str:
    with FileLock(output / "locks" / "table"):
        by_data_set: dict[str, list[Result]] = {}
        for result in read_results(begun_runs(protocol, output)):
            by_data_set.setdefault(result.data_set, []).append(result)
        if not by_data_set:
            return ""
        table = markdown(protocol, by_data_set)
        write_bytes(output / f"{name}.md", table.encode())
        write_csv(output / f"{name}.csv", by_data_set)
        for data_set, results in by_data_set.items():
            plot_study(output / f"{name}_{data_set}.png", results)
        return table
