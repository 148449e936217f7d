from collections import Counter
from pathlib import Path

import platformdirs

from retina_monai.datasets import find_records
from retina_monai.datasets.default import default_folder
from retina_monai.datasets.demo import builtin_photograph, demo_folder
from retina_monai.datasets.labels import read_label
from retina_monai.imaging.read import photograph_size
from retina_monai.tasks.lesions import LESIONS


def test_demo_set_is_the_default_and_shows_every_class(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / name)
    monkeypatch.chdir(tmp_path)
    folder = default_folder("IDRiD")
    assert folder == demo_folder()
    assert list(folder.parent.iterdir()) == [folder]

    records = find_records(folder, LESIONS)
    assert {record.source for record in records} == {"demo"}
    assert Counter(r.split for r in records) == {"train": 8, "validation": 2, "test": 2}
    for record in records:
        size = photograph_size(record.image)
        assert all(read_label(record.masks[name], size).any() for name in ("vessels", *LESIONS))

    Path("data/IDRiD").mkdir(parents=True)
    assert default_folder("IDRiD") == Path("data/IDRiD")


def test_builtin_photograph():
    assert photograph_size(builtin_photograph()) == (1411, 1411)
