import csv

import pytest
from stand_in import StandIn, paint

from retina_monai.cli import main


@pytest.fixture
def photographs(tmp_path):
    paint(tmp_path / "in/a.png", ex=2, ma=3)
    paint(tmp_path / "in/sub/b.png", he=1)
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def segment(monkeypatch, out):
    """Runs the command on the stand-in; `.seen` is what the last run sent to the Segmenter."""

    def run(*arguments, out=out):
        run.seen = []
        return main(["segment", *map(str, arguments), "-o", str(out)])

    run.seen = []
    monkeypatch.setattr("retina_monai.inference.segmenter.Segmenter", StandIn)
    monkeypatch.setattr(StandIn, "before", lambda _, path: run.seen.append(path.name))
    return run


@pytest.fixture
def results(out):
    """Reads results.csv into rows by file."""

    def read(folder=out):
        with (folder / "results.csv").open(encoding="utf-8-sig", newline="") as file:
            return {row["file"]: row for row in csv.DictReader(file)}

    return read
