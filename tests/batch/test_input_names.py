import os
import shutil
import sys

import pytest
from stand_in import paint

from retina_monai.batch.inputs import Input, find_inputs, with_distinct_names


def names(*paths, out):
    return [photograph.name for photograph in find_inputs(paths, out).photographs]


def test_names_grow_only_when_they_collide(tmp_path, out):
    for name in ("x/left/1.jpg", "x/right/1.jpg", "y/left/1.jpg", "z/2.jpg"):
        paint(tmp_path / name)
    left, right, other = tmp_path / "x/left", tmp_path / "x/right", tmp_path / "y/left"
    assert names(left, tmp_path / "z", out=out) == ["1.jpg", "2.jpg"]
    assert names(left, right, out=out) == ["left/1.jpg", "right/1.jpg"]
    assert names(right / "1.jpg", left / "1.jpg", out=out) == ["left/1.jpg", "right/1.jpg"]
    assert names(left, other, out=out) == ["x/left/1.jpg", "y/left/1.jpg"]


def test_a_file_reached_twice_is_listed_once(photographs, out):
    paths = photographs, photographs / "a.png", photographs / "sub", photographs / "sub/.."
    assert names(*paths, out=out) == ["a.png", "sub/b.png"]


def test_links_are_followed_but_not_round_in_circles(photographs, tmp_path, out):
    paint(tmp_path / "elsewhere/c.png")
    paint(tmp_path / "not_asked_for.png")
    (photographs / "linked").symlink_to(tmp_path / "elsewhere")
    (photographs / "alias").symlink_to("sub")
    (photographs / "sub/loop").symlink_to("..")
    (photographs / "up").symlink_to("..")
    (photographs / "self").symlink_to("self")
    assert names(photographs, out=out) == ["a.png", "linked/c.png", "sub/b.png"]


def test_hidden_files_and_folders_are_passed_over(photographs, out):
    paint(photographs / ".Trashes/old.png")
    paint(photographs / "._a.png")
    found = find_inputs([photographs], out)
    assert (len(found.photographs), found.passed_over) == (2, 2)


def test_names_that_the_file_system_would_confuse_are_numbered():
    given = ["A.jpg", "a.jpg", "\u00e9.jpg", "e\u0301.jpg"]
    inputs = [Input(name, name) for name in given]
    assert [name for name, _ in with_distinct_names(inputs, ignore_case=False)] == given
    numbered = [name for name, _ in with_distinct_names(inputs, ignore_case=True)]
    assert numbered == ["A.jpg", "a.jpg (2)", "\u00e9.jpg", "e\u0301.jpg (2)"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid some of these names")
def test_every_name_gets_its_own_row_and_folder(segment, tmp_path, out, results):
    kept = ["A.png", "a.png", "a.jpg", "眼底 1.png", "a#b?c%20'\",.png", "two\nlines.png"]
    for count, name in enumerate([*kept, os.fsdecode(b"caf\xe9.png")]):
        paint(tmp_path / "in" / name, ma=count)
    assert segment(tmp_path / "in") == 0
    counts = {name: int(row["ma_count"]) for name, row in results().items()}
    assert counts == {name: count for count, name in enumerate([*kept, "caf%E9.png"])}
    assert {path.name for path in (out / "images").iterdir()} == set(counts)


def test_a_pipe_is_passed_over_without_blocking(segment, photographs, results):
    os.mkfifo(photographs / "pipe.jpg")
    assert segment(photographs) == 0
    assert list(results()) == ["a.png", "sub/b.png"]


@pytest.mark.parametrize("where", ["results", "."])
def test_outputs_inside_the_input_are_not_read(segment, photographs, results, where):
    for _ in range(2):
        assert segment(photographs, out=photographs / where) == 0
        assert list(results(photographs / where)) == ["a.png", "sub/b.png"]


def test_another_runs_outputs_are_not_read(segment, photographs, out):
    segment(photographs, out=photographs / "sub")
    segment(photographs, out=out)
    shutil.copytree(out, photographs / "copy", ignore=shutil.ignore_patterns(".*"))
    paint(photographs / "images/c.png")
    assert names(photographs, out=out) == ["a.png", "images/c.png", "sub/b.png"]
