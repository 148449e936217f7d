"""Correcting findings in real Chromium, from disk and through `retina-monai review`."""

import csv
import json
import threading
from http.client import HTTPConnection

import cv2
import numpy as np
import pytest
from in_browser import canvas, click_at, expect, listed, open_photograph
from PIL import Image
from stand_in import LESION_BLUES, paint

from retina_monai.batch.serving import ReviewServer
from retina_monai.cli import main


@pytest.fixture
def report(segment, photographs, out):
    paint(photographs / "blank.png", blank=True)
    segment(photographs)
    return out / "report.html"


@pytest.fixture
def server(report, out):
    with ReviewServer(out, 0) as server:
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def correct_everything(page):
    """Of a.png's two exudates and three microaneurysms, leave one and two, and two haemorrhages."""
    click_at(page, 61, 41)
    page.get_by_role("button", name="Reject").click()
    expect(page.locator("#count-ex")).to_have_text("1")
    click_at(page, 77, 91)
    page.select_option("#kind", "he")
    page.select_option("#new-kind", "he")
    page.keyboard.press("a")
    click_at(page, 120, 50)
    page.get_by_role("button", name="Move the fovea").click()
    click_at(page, 80, 70)
    for key in "rggt":
        page.keyboard.press(key)
    page.keyboard.type("=1+1 x")
    page.keyboard.press("Enter")


def assert_corrected(row):
    assert [row[f"{kind}_count"] for kind in ("ex", "he", "ma")] == ["1", "2", "2"]
    assert (float(row["fovea_x"]), float(row["fovea_y"])) == (80, 70)
    assert [row[name] for name in ("corrected", "reviewed", "grade", "note")] == [*"111", "'=1+1 x"]


def test_a_review_from_disk_survives_a_reload_and_reaches_the_tables(
    page, report, out, results, tmp_path
):
    open_photograph(page, report, "a.png")
    correct_everything(page)
    page.reload()
    expect(page.locator("#count-he")).to_have_text("2")
    with page.expect_download() as download:
        page.click("#save-review")
    download.value.save_as(tmp_path / "mine.json")
    assert main(["measure", str(out), "--review", str(tmp_path / "mine.json")]) == 0
    assert_corrected(results()["a.png"])
    assert results()["sub/b.png"]["corrected"] == "0"

    page.evaluate("localStorage.clear()")
    open_photograph(page, report, "a.png")
    page.keyboard.press("Escape")
    expect(page.locator("#reviewed-count")).to_have_text("1 of 3 reviewed")
    page.select_option("#progress", "open")
    assert listed(page) == ["blank.png", "sub/b.png"]


def test_a_served_review_is_saved_into_the_folder(page, server, results, segment, photographs):
    open_photograph(page, server.address, "a.png")
    correct_everything(page)
    expect(page.locator("#saved")).to_have_text("Saved into the folder.")
    server.shutdown()
    server.server_close()
    assert_corrected(results()["a.png"])
    segment(photographs, "--probabilities")
    assert_corrected(results()["a.png"])


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("GET", "/results.csv", {}, 200),
        ("GET", "/results.csv", {"Host": "elsewhere.example"}, 403),
        ("GET", "/results.csv", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("GET", "/.retina-monai/inputs.json", {}, 404),
        ("GET", "/report_files/../.retina-monai/inputs.json", {}, 404),
        ("POST", "/review.json", {"Content-Type": "text/plain"}, 403),
        ("POST", "/review.json", {"Origin": "https://elsewhere.example"}, 403),
        ("POST", "/review.json", {}, 400),
    ],
)
def test_the_server_answers_only_its_own_page(server, method, path, headers, status):
    connection = HTTPConnection(*server.server_address)
    connection.request(method, path, b"{}", {"Content-Type": "application/json"} | headers)
    assert connection.getresponse().status == status
    assert server.server_address[0] == "127.0.0.1"


def test_every_step_is_undone_and_done_again(page, report):
    open_photograph(page, report, "a.png")
    before = canvas(page)
    correct_everything(page)
    while page.is_enabled("#undo"):
        page.keyboard.press("z")
    click_at(page, 100, 130)
    assert np.array_equal(canvas(page), before)
    expect(page.locator("#reviewed")).not_to_be_checked()
    page.keyboard.press("y")
    expect(page.locator("#count-ex")).to_have_text("1")


def test_a_click_takes_the_lesion_that_holds_it(page, segment, photographs, out):
    pixels = np.array(Image.open(paint(photographs / "a.png", ma=1)))
    ring = cv2.circle(np.zeros(pixels.shape[:2], np.uint8), (66, 96), 14, 1, 4)
    pixels[ring > 0, 2] = LESION_BLUES["he"]
    Image.fromarray(pixels).save(photographs / "a.png")
    segment(photographs)
    open_photograph(page, out / "report.html", "a.png")
    for place, name in (((52, 96), "Haemorrhages"), ((62, 92), "Microaneurysms")):
        click_at(page, *place)
        expect(page.locator("#lesion b")).to_contain_text(name)
    click_at(page, 69, 99)
    expect(page.locator("#lesion")).to_be_hidden()


def test_the_address_keeps_the_worklist_and_the_view(page, report):
    page.goto(report.as_uri())
    page.select_option("#measurement", "ex_fovea_distance_dd")
    expect(page.locator("#rows .row", has_text="b.png").locator(".none")).to_have_text("none")
    page.fill("#most", "9")
    assert listed(page) == ["a.png"]
    page.get_by_role("button", name="1 not measured").click()
    assert listed(page) == ["blank.png"]

    page.select_option("#measurement", "lesion_burden")
    page.fill("#least", "0")
    page.select_option("#measurement2", "se_count")
    page.fill("#most2", "0")
    page.get_by_text("run.json").click()
    page.go_back()
    assert listed(page) == ["a.png", "sub/b.png"]
    with page.expect_download() as download:
        page.click("#save-list")
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert [row["file"] for row in csv.DictReader(file)] == listed(page)

    page.locator("#rows .row").first.click()
    expect(page.locator("#zoom-level")).to_contain_text("%")
    for key in "nn":
        page.keyboard.press(key)
    page.wait_for_url("**zoom=*")
    page.reload()
    expect(page.locator("#lesion")).to_contain_text("Hard exudates: 2 of 2")
    expect(page.locator("#zoom-level")).to_have_text("1600%")
    expect(page.locator("#position")).to_have_text("1 of 2")


def test_keys_stay_with_the_viewer(page, report):
    open_photograph(page, report, "a.png")
    page.keyboard.press("n")
    page.keyboard.press("0")
    click_at(page, 100, 130)
    page.keyboard.press("n")
    expect(page.locator("#lesion")).to_contain_text("2 of 2")
    page.keyboard.down("h")
    hidden = canvas(page)
    page.keyboard.press("Shift")
    assert np.array_equal(canvas(page), hidden)
    page.keyboard.up("h")
    page.click("#opacity", position={"x": 1, "y": 5})
    expect(page.locator("#hint")).to_have_text("The findings are hidden.")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#name")).to_have_text("sub/b.png")


def test_an_open_tab_does_not_mix_two_runs(page, report, segment, photographs):
    page.goto(report.as_uri())
    paint(photographs / "a.png", he=4)
    segment(photographs)
    page.locator("#rows .row", has_text="a.png").click()
    expect(page.locator("#no-picture")).to_contain_text("changed since this page was opened")


def test_what_was_not_run_says_so_on_screen_and_paper(page, segment, photographs, out):
    segment(photographs, "--models", "vessels")
    open_photograph(page, out / "report.html", "a.png")
    page.emulate_media(media="print")
    expect(page.locator("#layers").get_by_text("Lesions: not run")).to_be_visible()


def test_one_eye_prints_on_one_landscape_page(page, report):
    open_photograph(page, report, "a.png")
    assert page.pdf(format="A4", landscape=True).count(b"/Type /Page\n") == 1


def test_small_and_upright_screens(page, segment, photographs, out):
    paint(photographs / f"{'clinic ' * 20}/patient-17-left.png")
    segment(photographs)
    page.set_viewport_size({"width": 683, "height": 325})
    page.goto((out / "report.html").as_uri())
    expect(page.get_by_text("patient-17-left.png")).to_be_in_viewport()
    page.set_viewport_size({"width": 820, "height": 1180})
    open_photograph(page, out / "report.html", "a.png")
    assert page.locator("#canvas").bounding_box()["width"] > 750


def test_a_colleagues_file_is_merged(page, report, tmp_path):
    open_photograph(page, report, "a.png")
    page.keyboard.press("r")
    with page.expect_download() as download:
        page.click("#save-review")
    content = json.loads(download.value.path().read_text())
    content["photographs"]["a.png"] |= {"grade": 3, "time": 2**50}
    (tmp_path / "theirs.json").write_text(json.dumps(content))
    page.set_input_files("#review-file", tmp_path / "theirs.json")
    expect(page.locator("#grade")).to_have_value("3")
