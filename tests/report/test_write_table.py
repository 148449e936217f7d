import codecs
import csv

import numpy as np
import pytest

from retina_monai.tables import write_table


def round_trip(tmp_path, value):
    write_table(tmp_path / "table.csv", ["a", "b"], iter([{"a": value, "b": 1, "unlisted": 2}]))
    with (tmp_path / "table.csv").open(encoding="utf-8-sig", newline="") as file:
        header, (cell, one) = csv.reader(file)
    assert (header, one) == (["a", "b"], "1")
    return cell


@pytest.mark.parametrize(
    "value", ["a-b=c.jpg", 'a,"b"\nc', "眼底.jpg", "-3.5", -3.5, -1e-07, 0, np.float32(-0.5)]
)
def test_ordinary_values_stay_as_they_are(tmp_path, value):
    assert round_trip(tmp_path, value) == str(value)


@pytest.mark.parametrize("text", ["=1+1", "+A1.jpg", "-2+3.jpg", "@SUM(A1)", " =1", "\uff1d1"])
def test_formulas_become_text(tmp_path, text):
    assert round_trip(tmp_path, text) == f"'{text}"
    assert round_trip(tmp_path, f"a;{text}") == f"a;'{text}"


@pytest.mark.parametrize("value", [None, float("nan"), np.float32("nan")])
def test_what_was_not_measured_is_blank(tmp_path, value):
    assert round_trip(tmp_path, value) == ""


@pytest.mark.parametrize(("text", "marked"), [("eye", False), ("œil", True)])
def test_a_byte_order_mark_only_where_excel_needs_one(tmp_path, text, marked):
    round_trip(tmp_path, text)
    assert (tmp_path / "table.csv").read_bytes().startswith(codecs.BOM_UTF8) == marked
    assert len(list(tmp_path.iterdir())) == 1
