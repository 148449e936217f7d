"""Print the table of docs/speed.md. Run it on a quiet machine."""

import argparse
import os
import tempfile
from itertools import chain
from pathlib import Path

from benchmarks import interfaces, scoring, segmenting, training
from retina_monai.allocator import keep_freed_memory
from retina_monai.datasets import find_records
from retina_monai.datasets.demo import builtin_photograph


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds IDRiD and CHASE_DB1")
    parser.add_argument("label_python", type=Path, help="the interpreter that has MONAI Label")
    options = parser.parse_args()
    data = options.data
    for name in ("IDRiD", "CHASE_DB1"):
        if not (data / name).is_dir():
            parser.error(f"'{data / name}' is missing")
    keep_freed_memory()  # for the baselines as well
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
    print(
        "| What | Seconds | Peak MB | Baseline | Its seconds | Ratio |\n|---|---|---|---|---|---|"
    )
    sizes = {"2 MP": builtin_photograph(), "12 MP": find_records(data / "IDRiD", ["ex"])[-1].image}
    with tempfile.TemporaryDirectory() as scratch:
        for row in chain(
            segmenting.measure(data / "IDRiD", Path(scratch)),
            interfaces.measure(sizes, options.label_python, Path(scratch)),
            scoring.measure(data / "IDRiD", data / "CHASE_DB1", Path(scratch)),
            training.measure("rtnet", data / "IDRiD"),
            training.measure("pcat", data / "CHASE_DB1"),
        ):
            memory = f"{row.megabytes:.0f}" if row.megabytes else ""
            ratio = f"{row.baseline:.3g} | {row.baseline / row.ours:.1f}" if row.baseline else " | "
            print(
                f"| {row.what} | {row.ours:.3g} | {memory} | {row.against} | {ratio} |", flush=True
            )


if __name__ == "__main__":
    main()
