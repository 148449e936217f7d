"""``changes.html`` in real Chromium."""

import numpy as np
import pytest

from retina_monai.comparison.page import write_page
from retina_monai.imaging.write import write_jpeg

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect


@pytest.fixture
def opened(page, tmp_path):
    areas = {"kind": "ma", "earlier_area_px2": 4, "later_area_px2": 9}
    places = {"new": (100, 120), "persistent": (200, 50), "resolved": (300, 250)}
    changes = [areas | {"change": change, "x": x, "y": y} for change, (x, y) in places.items()]
    compared = {"key": "0", "earlier": "<b>a.jpg", "later": "b.jpg", "status": "ok", "overlap": 0.9}
    compared |= {"residual_px": 0.5, "crop": (0, 0, 400, 300), "changes": changes}
    refused = {"earlier": "b.jpg", "later": "c.jpg", "status": "refused", "changes": []}
    for side in ("earlier", "later"):
        write_jpeg(tmp_path / f"views/0/{side}.jpg", np.zeros((300, 400, 3), np.uint8))
    write_page(tmp_path / "changes.html", [compared, refused | {"message": "two eyes"}], "views")
    page.goto((tmp_path / "changes.html").as_uri())
    return page


def in_view(page):
    """The middle and the width of what both photographs show."""
    (box,) = {svg.get_attribute("viewBox") for svg in page.locator("svg").all()}
    left, top, width, height = map(float, box.split())
    return round(left + width / 2), round(top + height / 2), width


def test_both_photographs_step_through_the_changes_and_zoom_together(opened):
    expect(opened.locator("#earlier figcaption")).to_have_text("Earlier · <b>a.jpg")
    for place, words in (((100, 120), "1 of 2: new"), ((300, 250), "2 of 2: resolved")):
        opened.keyboard.press("n")
        expect(opened.locator("#change")).to_contain_text(words)
        assert in_view(opened)[:2] == place
    opened.keyboard.press("0")
    opened.locator("#earlier svg").dblclick()
    assert in_view(opened)[2] == 160


def test_flickering_lays_one_photograph_on_the_other(opened):
    opened.keyboard.press("f")
    assert opened.locator("#earlier").bounding_box() == opened.locator("#later").bounding_box()
    expect(opened.locator("#pictures")).to_contain_class("flipped")


def test_a_refused_pair_shows_its_reason_and_no_count(opened):
    opened.keyboard.press("ArrowRight")
    opened.reload()
    expect(opened.locator("#facts")).to_have_text("Not compared: two eyes")
    expect(opened.locator("#count-new")).to_have_text("n/a")
