import cv2
import numpy as np
import pytest

from retina_monai.datasets import find_records
from retina_monai.errors import InputError

TABLE = """image,split,width,findings
1.jpg,train,2048,WNL
2.jpg,validation,1504,DR HR
3.jpg,train,512,WNL
"""


def write_rfmid(folder, table):
    (folder / "images").mkdir()
    for number in "123":
        cv2.imwrite(folder / "images" / f"{number}.jpg", np.zeros((8, 8, 3), np.uint8))
    (folder / "findings.csv").write_text(table)
    return folder


def test_normal_eyes_have_no_lesions_and_the_others_no_labels(tmp_path):
    normal, diseased = sorted(find_records(write_rfmid(tmp_path, TABLE), ()), key=lambda r: r.name)
    assert (normal.split, normal.grade, normal.classes) == ("train", 0, {"ex", "he", "ma", "se"})
    assert (diseased.split, diseased.grade, diseased.classes) == ("validation", None, set())


def test_a_table_without_its_columns_is_refused(tmp_path):
    with pytest.raises(InputError, match="image, split, width and findings"):
        find_records(write_rfmid(tmp_path, "name,diagnosis\n1.jpg,WNL\n"), ())
