"""Looking at and clicking on the report, as a grader would."""

import io

import numpy as np
import pytest
from PIL import Image
from stand_in import HEIGHT

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect

#: The corners of the part of a painted photograph that the viewer shows.
CROP = np.array([[16, 0], [176, HEIGHT]])


def listed(page):
    return page.locator("#rows .name").all_text_contents()


def open_photograph(page, report, text):
    page.goto(report if isinstance(report, str) else report.as_uri())
    page.locator("#rows .row", has_text=text).click()
    expect(page.locator("#zoom-level")).to_contain_text("%")


def canvas(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    shot = page.screenshot(clip=page.locator("#canvas").bounding_box())
    return np.array(Image.open(io.BytesIO(shot)).convert("RGB")).astype(int)


def scale_of(picture):
    return min(picture.shape[1::-1] / (CROP[1] - CROP[0]))


def middle_of_change(before, after):
    """In the photograph's pixels, when the whole of it is in view."""
    ys, xs = np.nonzero(np.abs(before - after).max(axis=2) > 30)
    offsets = (
        np.array([xs.min() + xs.max(), ys.min() + ys.max()]) / 2
        - np.array(before.shape[1::-1]) / 2
        + 0.5
    )
    return np.divide(offsets, scale_of(before)) + (CROP.sum(axis=0) - 1) / 2


def click_at(page, x, y):
    """On a pixel of the photograph, when the whole of it is in view."""
    box = page.locator("#canvas").bounding_box()
    size = np.array([box["width"], box["height"]])
    offset = ((x, y) - (CROP.sum(axis=0) - 1) / 2) * min(size / (CROP[1] - CROP[0]))
    page.mouse.click(*((box["x"], box["y"]) + size / 2 + offset).tolist())
