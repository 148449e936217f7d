import pytest
from layouts import write_idrid_graded

from retina_monai.datasets import find_records
from retina_monai.errors import InputError
from retina_monai.tasks.lesions import LESIONS

HEADER = "image,dr_grade,dme_risk,disc_x,disc_y,fovea_x,fovea_y,split"


@pytest.fixture
def read(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "images" / "a.jpg").touch()

    def read(text):
        (tmp_path / "labels.csv").write_bytes(text.encode())
        return find_records(tmp_path, [])

    return read


def test_only_healthy_eyes_label_lesions(tmp_path):
    write_idrid_graded(tmp_path)
    healthy = find_records(tmp_path, LESIONS)
    assert [(r.source, r.grade) for r in healthy] == [("IDRiD_graded", 0)] * 4
    assert all(record.masks == dict.fromkeys(LESIONS) for record in healthy)
    assert len(find_records(tmp_path, [])) == len(find_records(tmp_path, ["fovea"])) == 8


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\na.jpg,3,2,1429,902.5,747,985,test",
        f"\ufeff{HEADER.upper()}\r\n\r\n a.jpg , 3.0, 2, 1429, 902.5, 747, 985, Test\r\n,,,\r\n",
        f"Grades;;\n{HEADER.replace(',', ';')};\na.jpg;3;2;1429;902,5;747;985;test;",
    ],
)
def test_as_spreadsheets_save_it(read, text):
    (record,) = read(text)
    assert (record.name, record.split, record.grade, record.oedema_risk) == ("a", "test", 3, 2)
    assert (record.disc_centre, record.fovea) == ((1429, 902.5), (747, 985))


def test_blank_grade_is_not_healthy(read):
    (record,) = read(f"{HEADER}\na.jpg,,,,,,,")
    assert (record.grade, record.split, record.classes) == (None, "train", set())


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b.jpg,0,0,1,2,3,4,train", "b.jpg' does not exist"),
        ("a.jpg,5,0,1,2,3,4,train", "dr_grade is '5'"),
        ("a.jpg,0,0,nan,2,3,4,train", "disc_x is 'nan'"),
        ('a.jpg,0,0,"1,429",2,3,4,train', "disc_x is '1,429'"),
        ("a.jpg,0,0,1,,3,4,train", "only one of disc_x"),
        ("a.jpg,0,0,1,2,3,4,tset", "split is 'tset'"),
        ("a.jpg,0,0,1,2,5,3,4,train", "9 cells"),
    ],
)
def test_bad_cell_is_named_with_its_line(read, row, message):
    with pytest.raises(InputError, match=f"Line 2 .*{message}"):
        read(f"{HEADER}\n{row}")


def test_misspelt_column(read):
    with pytest.raises(InputError, match="column 'split'"):
        read(f"{HEADER}s\na.jpg,0,0,1,2,3,4,test")


def test_photograph_in_two_splits(read):
    with pytest.raises(InputError, match=r"Line 3 .* listed twice"):
        read(f"{HEADER}\na.jpg,0,0,1,2,3,4,test\na.jpg,0,0,1,2,3,4,train")
