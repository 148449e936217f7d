from datetime import date

import pytest

from retina_monai.comparison.visits import read_visits
from retina_monai.errors import InputError


@pytest.fixture
def read(tmp_path):
    for name in "abcd":
        (tmp_path / f"{name}.jpg").touch()

    def run(*dates, eyes=("L", "left", "OS")):
        rows = (
            f"007;{eye};{day};{name}.jpg" for eye, day, name in zip(eyes, dates, "abc", strict=True)
        )
        (tmp_path / "visits.csv").write_text(
            "\n".join(["Patient ID;Eye;Date;File", *rows, "7;L;;d.jpg"])
        )
        return read_visits(tmp_path / "visits.csv")

    return run


@pytest.mark.parametrize(
    "dates",
    [
        ("2023-02-01", "2021-03-25", "2022-01-02 10:30:00"),
        ("01/02/2023", "25/03/2021", "2/1/2022"),
        ("02/01/2023", "03/25/2021", "1/2/2022"),
        ("1 Feb 2023", "March 25, 2021", "20220102"),
    ],
)
def test_visits_pair_up_in_order_of_date(read, dates):
    pairs, single = read(*dates)
    assert [(pair.earlier.stem, pair.later.stem) for pair in pairs] == [("b", "c"), ("c", "a")]
    assert (pairs[1].participant, pairs[1].eye, pairs[1].later_date) == (
        "007",
        "L",
        date(2023, 2, 1),
    )
    assert [path.stem for path in single] == ["d"]


def test_without_dates_the_table_gives_the_order(read):
    assert [pair.later.stem for pair in read("", "", "")[0]] == ["b", "c"]


@pytest.mark.parametrize(
    ("dates", "cause"),
    [
        (("01/02/2023", "03/04/2023", "05/06/2023"), "Line 2 .* unclear"),
        (("2023-01-01", "", "2024-01-01"), "Line 3 .* all of an eye's visits"),
        (("2023-01-01", "2024-01-01", "2024-01-01"), "Line 4 .* another photograph"),
    ],
)
def test_an_unclear_order_is_refused(read, dates, cause):
    with pytest.raises(InputError, match=cause):
        read(*dates)
