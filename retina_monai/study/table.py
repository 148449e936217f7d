"""A study's table, as CSV and as Markdown."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from retina_monai.evaluation.bootstrap import Estimate
from retina_monai.study.protocol import Protocol
from retina_monai.study.result import Result
from retina_monai.tables import write_table

LEGEND = (
    "Brackets hold 95% intervals over photographs, and a difference is from the first line on the "
    "same resamples. Neither holds the noise of training: compare two seeds of one row for that. "
    "The paper's figures are for its own network, recipe and scoring."
)


def write_csv(path: Path, by_data_set: dict[str, list[Result]]) -> None:
    """A line for each run and data set, with every score, its interval and the paper's figure."""
    lines = [_line(result, results[0]) for results in by_data_set.values() for result in results]
    write_table(path, list({name: None for line in lines for name in line}), lines)


def markdown(protocol: Protocol, by_data_set: dict[str, list[Result]]) -> str:
    overlay = f" with `{protocol.overlay.name}`" if protocol.overlay else ""
    lines = [f"# {protocol.study.title}", ""]
    lines += [f"The {protocol.recipe} recipe{overlay}, {protocol.steps} steps a row. {LEGEND}"]
    for name, results in by_data_set.items():
        first = results[0]
        lines += ["", f"## {name}, {first.split} split, {first.photographs} photographs", ""]
        lines += [f"| {' | '.join(cells)} |" for cells in _cells(results, protocol.study.columns)]
    return "\n".join(lines) + "\n"


def _difference(result: Result, first: Result, column: str) -> Estimate | None:
    if result is first or column not in result.scores:
        return None
    ours, theirs = result.scores[column], first.scores[column]
    return Estimate(ours.value - theirs.value, ours.resampled - theirs.resampled)


def _line(result: Result, first: Result) -> dict[str, object]:
    run = result.run
    line = {"row": run.row.name, "seed": run.seed, "steps": run.protocol.steps}
    for name in ("data_set", "split", "photographs", "runtime", "parameters", "seconds_per_step"):
        line[name] = getattr(result, name)
    estimates = result.scores | {
        f"{column}_difference": change
        for column in run.protocol.study.columns
        if (change := _difference(result, first, column))
    }
    for name, estimate in estimates.items():
        numbers = zip(("", "_low", "_high"), (estimate.value, *estimate.interval), strict=True)
        line |= {name + suffix: round(number, 5) for suffix, number in numbers}
    return line | {f"{name}_paper": round(value, 5) for name, value in result.paper.items()}


def _cells(results: Sequence[Result], columns: Sequence[str]) -> Iterator[list[str]]:
    lead, *others = columns
    head = ["row", "seed", lead, "difference", *others, "parameters", "s a step"]
    yield head
    yield ["---"] * len(head)
    for result, following in zip(results, [*results[1:], None], strict=True):
        row = result.run.row
        first, *rest = (_with_interval(result.scores.get(column)) for column in columns)
        change = _with_interval(_difference(result, results[0], lead), "+")
        cost = [f"{result.parameters:,}", _number(result.seconds_per_step, ".2f")]
        yield [row.name, str(result.run.seed), first, change, *rest, *cost]
        if result.paper and (following is None or following.run.row != row):
            first, *rest = (_number(result.paper.get(name, math.nan), ".4f") for name in columns)
            yield [f"*{row.name}, paper*", "", first, "", *rest, "", ""]


def _with_interval(estimate: Estimate | None, sign: str = "") -> str:
    if estimate is None:
        return ""
    low, high = (_number(end, f"{sign}.3f") for end in estimate.interval)
    return _number(estimate.value, f"{sign}.4f") + (f" [{low}, {high}]" if low else "")


def _number(value: float, form: str) -> str:
    return format(value, form) if math.isfinite(value) else ""
