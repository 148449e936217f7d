import json

import numpy as np
import pytest
from clinic import photograph, scatter, shaken

from retina_monai.artefacts import CameraArtefacts, find_artefacts
from retina_monai.errors import InputError

DUST = scatter(np.random.default_rng(0), 4)


@pytest.fixture
def saved(tmp_path):
    random = np.random.default_rng(1)
    photographs = [photograph(eye, shaken(random, DUST), scatter(random, 3)) for eye in range(6)]
    CameraArtefacts.summarise(photographs, find_artefacts(photographs)).write(tmp_path / "c.json")
    return tmp_path / "c.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saved_artefacts_explain_a_lone_photograph_of_that_frame(saved, encoding):
    saved.write_text(saved.read_text(), encoding=encoding)
    camera, lesion = CameraArtefacts.read(saved), scatter(np.random.default_rng(2), 1)
    assert camera.explain(photograph(9, DUST, lesion)).tolist() == [True] * 4 + [False]
    assert not camera.explain(photograph(9, DUST, aspect=1)).any()


def test_the_file_holds_only_what_several_photographs_share(saved):
    entries = json.loads(saved.read_text())["artefacts"]
    assert [entry.pop("photographs") for entry in entries] == [6] * 4
    assert {*entries[0]} == {"kind", "x", "y", "diameter", "aspect"}


def test_a_clean_camera_is_saved_too(tmp_path):
    CameraArtefacts.summarise([], []).write(tmp_path / "c.json")
    assert not CameraArtefacts.read(tmp_path / "c.json").explain(photograph(0, DUST)).any()


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"ma"', '"dust"', "artefact 1 has the kind 'dust'"),
        ('"x": 0.', '"x": 640.', "artefact 1 has x 640."),
        ('"aspect": 1.5', '"aspect": NaN', "has aspect nan"),
        ('"aspect": 1.5', '"aspect": "1,5"', "has aspect '1,5'"),
        ('"format"', '"models"', "not a camera_artefacts.json"),
        ("]}", "", "not valid JSON"),
        ("]}", "]}" + " " * 5_000_000, "larger than 4 MB"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_refused_with_its_cause(saved, old, new, complaint):
    saved.write_text(saved.read_text().replace(old, new))
    with pytest.raises(InputError, match=complaint):
        CameraArtefacts.read(saved)
