"""The report, opened from disk in real Chromium after its folder was moved."""

import os
import shutil
from functools import partial

import numpy as np
import pytest
from in_browser import canvas, expect, listed, middle_of_change, open_photograph
from stand_in import WIDTH, StandIn, paint

from retina_monai.batch.columns import of_results
from retina_monai.batch.outputs import OutputOptions
from retina_monai.batch.run import segment_folders
from retina_monai.report.page import HIDDEN, write_page
from retina_monai.tasks import categories

AWKWARD = "<!--<script><img src=x onerror=alert(1)> $rows #1?%41'\"\\ 眼.png"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    paint(root / "in/healthy.png")
    paint(root / "in/mild.png", ma=1)
    paint(root / "in" / AWKWARD, ex=2, he=1, ma=3, se=1)
    paint(root / "in/blank.png", blank=True)
    (root / "in" / os.fsdecode(b"damaged\xe9.jpg")).write_bytes(b"\xff\xd8")
    segment_folders([root / "in"], root / "out", StandIn)
    shutil.rmtree(root / "in")
    shutil.rmtree(root / "out/.retina-monai")
    return (root / "out").rename(root / "moved #2") / "report.html"


def test_overview_sorts_and_filters_and_keeps_blanks_apart(page, report):
    page.goto(report.as_uri())
    blanks = ["blank.png", "damaged%E9.jpg"]
    assert listed(page) == [blanks[0], AWKWARD, "mild.png", "healthy.png", blanks[1]]
    page.wait_for_load_state()
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth)") == [WIDTH] * 4
    figures = partial(page.locator("#rows .row").locator(".figure").all_text_contents)
    assert (figures()[18:23], figures()[:6] + figures()[24:]) == (["0"] * 5, ["n/a"] * 12)

    page.get_by_role("button", name="Lesion burden").click()
    assert listed(page) == ["healthy.png", "mild.png", AWKWARD, *blanks]
    page.select_option("#measurement", "ma_count")
    page.fill("#most", "1")
    assert listed(page) == ["mild.png", "healthy.png"]
    page.fill("#search", "MILD")
    assert listed(page) == ["mild.png"]
    page.fill("#search", "")
    page.fill("#most", "")
    page.get_by_role("button", name="Unsuitable").click()
    assert listed(page) == ["blank.png"]

    expect(page.get_by_text("Research use only")).to_be_visible()
    expect(page.locator("#weights")).to_contain_text("lesions, stand-in 0123456789")
    expect(page.locator("#demo")).to_be_hidden()


def test_each_layer_is_drawn_in_its_place_and_has_a_switch(page, report):
    open_photograph(page, report, "onerror")
    assert page.locator("#name").text_content() == AWKWARD
    places = {"1": (69.5, 41.5), "2": (61.5, 61.5), "3": (77.5, 91.5), "4": (61.5, 111.5)}
    page.keyboard.press("6")
    before = canvas(page)
    for key, place in (places | {"5": (99.5, 74)}).items():
        page.keyboard.press(key)
        after = canvas(page)
        assert middle_of_change(before, after) == pytest.approx(place, abs=0.5)
        before = after

    page.check("#layer-he")
    page.fill("#opacity", "100")
    assert np.abs(canvas(page) - categories()["he"].colour).max(axis=2).min() < 10
    page.fill("#opacity", "0")
    assert np.array_equal(canvas(page)[60:], before[60:])  # above is a line that says so


def test_zooming_to_a_microaneurysm_and_stepping_through_photographs(page, report):
    open_photograph(page, report, "mild.png")
    page.keyboard.press("n")
    expect(page.locator("#lesion")).to_contain_text("Microaneurysms: 1 of 1")
    expect(page.locator("#zoom-level")).to_have_text("1600%")
    page.keyboard.down("h")
    picture = canvas(page)
    y, x = picture.shape[0] // 2, picture.shape[1] // 2
    assert picture[y, x, 2] > 15 > picture[y, x - 100, 2]

    box = page.locator("#canvas").bounding_box()
    page.mouse.move(box["x"] + 300, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 400, box["y"] + 100)
    page.mouse.up()
    assert canvas(page)[y, x + 100] == pytest.approx(picture[y, x], abs=2)
    page.mouse.wheel(0, 200)
    expect(page.locator("#zoom-level")).to_have_text("1073%")

    for name in ("healthy.png", "damaged%E9.jpg", "damaged%E9.jpg"):
        page.keyboard.press("ArrowRight")
        expect(page.locator("#name")).to_have_text(name)
    expect(page.locator("#count-ma")).to_have_text("n/a")
    expect(page.locator("#canvas")).to_be_hidden()
    page.keyboard.press("Escape")
    expect(page.locator("#overview")).to_be_visible()


def test_a_photograph_prints_on_one_page(page, report):
    open_photograph(page, report, "onerror")
    pdf = page.pdf(format="A4")
    assert (pdf.count(b"/Type /Page\n"), b"/Subtype /Image" in pdf) == (1, True)


def test_demo_weights_nifti_and_a_missing_file(page, photographs, out, tmp_path):
    (tmp_path / "secret-run").write_text("abc")
    segmenter = partial(StandIn, ["vessels"], [tmp_path / "secret-run"])
    report = segment_folders([photographs], out, segmenter, OutputOptions(format="nifti")).report
    assert "secret-run" not in report.read_text(encoding="utf-8")
    open_photograph(page, report, "a.png")
    expect(page.locator("#demo")).to_contain_text("Demo weights")
    expect(page.locator(".layer")).to_have_text(["Vessels"])

    for mask in out.glob("report_files/*/vessels.png"):
        mask.unlink()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#no-picture")).to_contain_text("vessels.png is missing")


def test_ten_thousand_rows_cost_only_a_screenful(page, tmp_path):
    run = {
        "finished": "2030-01-01T00:00",
        "versions": {"retina-monai": "1"},
        "photographs": {"failed": 10_000},
        **StandIn().describe(),
    }
    rows = (
        dict.fromkeys(HIDDEN, str(n)) | {"file": f"{n}.jpg", "status": "failed"}
        for n in range(10_000)
    )
    write_page(tmp_path / "report.html", run, of_results(run["tasks"]), rows, {}, "views")
    page.goto((tmp_path / "report.html").as_uri())
    page.evaluate("document.getElementById('scroller').scrollTop = 1e9")
    expect(page.get_by_text("9999.jpg")).to_be_in_viewport()
    assert listed(page)[-2:] == ["9998.jpg", "9999.jpg"]
    assert len(listed(page)) < 30

    pages = page.pdf(format="A4").count(b"/Type /Page\n")
    assert 5 < pages < 25
    expect(page.locator("#printed")).to_contain_text("All photographs · By lesion burden")
    page.locator("#rows .row").last.focus()
    page.keyboard.press("Home")
    for key in ["Tab", "ArrowDown"] * 20:
        page.keyboard.press(key)
    expect(page.locator(":focus .name")).to_have_text("40.jpg")
    expect(page.locator(":focus")).to_be_in_viewport()
