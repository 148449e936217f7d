import errno
import os
import shutil
import socket
import subprocess
import sys
import threading
from itertools import count
from pathlib import Path

import pytest
import stand_in
from stand_in import StandIn, paint

from retina_monai.batch.folder import OutputFolder
from retina_monai.batch.pool import map_unordered


def contents(folder):
    """What a user sees, less earlier results and the two files that hold the time."""
    files = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    skipped = (".retina-monai", "earlier-", "run.json", "report.html")
    return {name: p.read_bytes() for name, p in files.items() if not name.startswith(skipped)}


def start(*arguments, **environment):
    command = [sys.executable, stand_in.__file__, "segment", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=os.environ | environment, text=True, **pipes)


def run_ranks(photographs, out):
    """What each of two ranks printed."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    group = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port}
    group["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    ranks = [start(photographs, "-o", out, RANK=rank, **group) for rank in "01"]
    printed = [rank.communicate(timeout=300)[0] for rank in ranks]

    assert [rank.returncode for rank in ranks] == [0, 0]
    return printed


def test_a_second_run_does_nothing_even_after_both_folders_move(
    segment, photographs, out, tmp_path
):
    segment(photographs)
    first = contents(out)
    moved = out.rename(tmp_path / "moved")
    assert segment(photographs.rename(tmp_path / "renamed"), out=moved) == 0
    assert (segment.seen, contents(moved)) == ([], first)


def test_a_changed_photograph_is_done_again_whatever_its_date(segment, photographs, results):
    segment(photographs)
    before = (photographs / "a.png").stat()
    os.utime(paint(photographs / "a.png", ma=1), ns=(before.st_atime_ns, before.st_mtime_ns))
    segment(photographs)
    assert (segment.seen, results()["a.png"]["ma_count"]) == (["a.png"], "1")


def test_other_weights_or_another_version_redo_everything(
    segment, photographs, tmp_path, monkeypatch
):
    def redone(name, sha256):
        (tmp_path / name).write_text(sha256)
        segment(photographs, "--bundle", tmp_path / name)
        return len(segment.seen)

    assert [redone("run", "aa"), redone("run", "bb"), redone("copy", "bb")] == [2, 2, 0]
    monkeypatch.setattr("retina_monai.batch.worker.__version__", "99")
    assert redone("copy", "bb") == 2


@pytest.mark.parametrize(
    "option", ["--probabilities", "--format=nifti", "--models=vessels", "--pixel-size-um=90"]
)
def test_nothing_is_left_of_an_earlier_setting(segment, photographs, out, tmp_path, option):
    segment(photographs, option)
    segment(photographs)
    segment(photographs, out=tmp_path / "fresh")
    assert contents(out) == contents(tmp_path / "fresh")


@pytest.mark.parametrize(
    "option", ["--models=landmarks", "--models=lesions", "--format=nifti", "--pixel-size-um=90"]
)
def test_a_rerun_keeps_what_it_does_not_make_again(segment, photographs, out, option):
    segment(photographs, "--probabilities")
    first, run = contents(out), (out / "run.json").read_bytes()
    segment(photographs, option)
    (earlier,) = out.glob("earlier-*")
    assert contents(earlier) == first
    assert (earlier / "run.json").read_bytes() == run
    assert (earlier / "report.html").exists()


def test_an_upgrade_keeps_the_results_that_it_changes(segment, photographs, out, monkeypatch):
    segment(photographs)
    first = contents(out)
    monkeypatch.setattr("retina_monai.batch.worker.__version__", "99")
    monkeypatch.setitem(stand_in.LESION_BLUES, "ma", 99)
    segment(photographs)
    (earlier,) = out.glob("earlier-*")
    assert contents(out) | contents(earlier) == first
    assert not (earlier / "images/sub").exists()


def test_a_rerun_that_only_adds_moves_nothing(segment, photographs, out):
    (photographs / "c.png").touch()
    segment(photographs)
    paint(photographs / "c.png", se=1)
    paint(photographs / "d.png")
    segment(photographs, "--probabilities")
    assert not list(out.glob("earlier-*"))


def test_a_photograph_that_now_fails_has_its_masks_set_aside(segment, photographs, out, results):
    segment(photographs)
    masks = contents(out / "images/a.png")
    (out / "images/a.png/notes.txt").write_text("mine")
    (photographs / "a.png").write_bytes(b"")
    assert segment(photographs) == 1
    assert results()["a.png"]["status"] == "failed"
    assert contents(out / "images/a.png") == {"notes.txt": b"mine"}
    (earlier,) = out.glob("earlier-*")
    assert contents(earlier / "images/a.png") == masks


def test_a_deleted_output_is_made_again_and_an_edited_one_kept(segment, photographs, out, capsys):
    segment(photographs)
    first = contents(out / "images")
    (out / "images/a.png/overlay.jpg").unlink()
    (out / "images/sub/b.png/lesions.png").write_bytes(b"corrected")
    segment(photographs)
    (earlier,) = out.glob("earlier-*")
    assert contents(out / "images") == first
    assert contents(earlier) == {"images/sub/b.png/lesions.png": b"corrected"}
    assert str(earlier) in capsys.readouterr().out


def test_other_inputs_lose_nothing(segment, photographs, out, tmp_path, results):
    segment(photographs)
    first = contents(out)
    segment(paint(tmp_path / "other/a.png", se=1))
    (earlier,) = out.glob("earlier-*")
    assert [row["se_count"] for row in results().values()] == ["1"]
    for name in ("results.csv", "lesions.csv", "images/a.png/lesions.png"):
        assert (earlier / name).read_bytes() == first[name]
    segment(photographs)
    assert segment.seen == ["a.png"]


def test_a_removed_photograph_leaves_the_results(segment, photographs, out, results):
    segment(photographs)
    (photographs / "a.png").unlink()
    segment(photographs)
    assert list(results()) == ["sub/b.png"]
    assert not (out / "images/a.png").exists()
    assert len(list((out / "report_files").iterdir())) == 1
    assert len(list(out.glob("earlier-*/images/a.png/*"))) == 4


@pytest.mark.parametrize("name", ["results.csv", "report.html", "run.json", "images/eye.jpg"])
def test_a_users_own_files_are_refused_not_overwritten(segment, photographs, out, capsys, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).write_text("mine")
    assert segment(photographs) == 2
    assert "not written by retina-monai" in capsys.readouterr().err
    assert [path.read_text() for path in out.rglob("*") if path.is_file()] == ["mine"]


def test_a_table_edited_before_or_during_a_run_is_kept(segment, photographs, out, monkeypatch):
    segment(photographs)
    monkeypatch.setattr(StandIn, "before", lambda *_: (out / "results.csv").write_text("graded"))
    for _ in ("during", "before"):
        assert segment(photographs, "--probabilities") == 2
        assert (out / "results.csv").read_text() == "graded"


def test_a_second_run_at_once_is_turned_away(photographs, out):
    with OutputFolder(out).claimed():
        second = start(photographs, "-o", out)
        _, errors = second.communicate()
    assert second.returncode == 2
    assert "Another run is writing" in errors


def test_a_disk_that_fills_at_any_step_stops_the_run_and_spoils_nothing(
    segment, tmp_path, out, monkeypatch, capsys
):
    photograph = paint(tmp_path / "in/a.png", ex=1)
    segment(photograph, out=tmp_path / "old")
    segment(paint(photograph, ma=2), out=tmp_path / "new")
    old, new = contents(tmp_path / "old"), contents(tmp_path / "new")
    rename = Path.replace

    def rename_until_full(source, target):
        if next(room) <= 0:
            raise OSError(errno.ENOSPC, "No space left on device")
        return rename(source, target)

    for steps in count():
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(tmp_path / "old", out)
        room = count(steps, -1)
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", rename_until_full)
            if (code := segment(photograph)) == 0:
                break
        assert code == 3
        assert "No space left" in capsys.readouterr().err
        left = contents(out).items()
        kept = [contents(earlier).items() for earlier in out.glob("earlier-*")]
        assert old.items() <= set(left).union(*kept)
        assert left <= old.items() or left <= new.items()
        assert segment(photograph) == 0
        assert contents(out) == new
    assert steps > 10


@pytest.mark.parametrize(("signal", "code"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_goes_on_after_a_signal(segment, tmp_path, out, signal, code):
    for number in range(30):
        paint(tmp_path / f"in/{number:02}.png", ma=number % 5)
    stopped = start(tmp_path / "in", "-o", out, SIGNAL_AT_12=signal)
    _, errors = stopped.communicate()
    assert stopped.returncode == code
    assert "Traceback" not in errors
    assert not (out / "results.csv").exists()

    assert segment(tmp_path / "in") == 0
    assert "29.png" in segment.seen
    assert len(segment.seen) <= 25
    segment(tmp_path / "in", out=tmp_path / "unbroken")
    assert contents(out) == contents(tmp_path / "unbroken")
    assert not list(out.rglob(".part-*"))


def test_two_ranks_split_the_photographs_and_write_one_table(segment, tmp_path, out):
    for number in range(5):
        paint(tmp_path / f"in/{number}.png", ma=number)
    printed = run_ranks(tmp_path / "in", out)
    assert [text.count("segmenting") for text in printed] == [3, 2]
    assert ["5 photographs: 5 ok" in text for text in printed] == [True, False]
    segment(tmp_path / "in", out=tmp_path / "alone")
    assert contents(out) == contents(tmp_path / "alone")


def test_the_pool_overlaps_work_but_does_not_run_ahead():
    together = threading.Barrier(3, timeout=60)
    taken = []

    def items():
        for item in range(30):
            taken.append(item)
            yield item

    def work(item):
        together.wait()
        return item

    done = []
    for item in map_unordered(work, items(), threads=3):
        assert len(taken) - len(done) <= 4
        done.append(item)
    assert sorted(done) == list(range(30))
