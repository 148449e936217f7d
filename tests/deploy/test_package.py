"""What ``pip`` installs is complete, and works offline from another directory."""

import ast
import configparser
import json
import re
import shutil
import sys
import sysconfig
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from offline import Offline

from retina_monai.datasets.demo import builtin_photograph

REPOSITORY = Path(__file__).parents[2]
PACKAGE = REPOSITORY / "retina_monai"


def option(name):
    setup = configparser.ConfigParser()
    setup.read(REPOSITORY / "setup.cfg")
    return setup["options"][name].strip().splitlines()


def normal(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_every_package_is_listed():
    found = {".".join(p.parent.relative_to(REPOSITORY).parts) for p in PACKAGE.rglob("*.py")}
    assert set(option("packages")) == found | {"retina_monai.bundles"}


def test_every_import_is_declared():
    # label/ runs in an environment of its own, which test-label builds from its requirements.
    sources = [
        path for path in PACKAGE.rglob("*.py") if "label" not in (path.parent.name, path.stem)
    ]
    modules = {module for path in sources for module in imported_by(path)}
    declared = set(map(normal, option("install_requires")))
    providers = packages_distributions()
    assert [
        module
        for module in modules - sys.stdlib_module_names - {"retina_monai"}
        if not declared & set(map(normal, providers[module]))
    ] == []


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installation_segments_exports_and_trains(source, tmp_path):
    user = Offline(tmp_path)
    clone = tmp_path / "clone"
    for name in ("retina_monai", "bundles"):
        shutil.copytree(REPOSITORY / name, clone / name, ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("setup.cfg", "setup.py", "pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(REPOSITORY / name, clone)
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    if source == "wheel":
        user.run(sys.executable, "-m", "pip", "wheel", *offline, clone)
        (target,) = user.cwd.glob("*.whl")
    else:
        git = ["git", "-C", clone, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        for step in (["init"], ["add", "."], ["commit", "-m", "The working tree"]):
            user.run(*git, *step)
        target = f"git+{clone.as_uri()}"

    # The new environment borrows the dependencies, but not the .pth files that lead to this clone.
    user.run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "new")
    python, command = (tmp_path / "new/bin" / name for name in ("python", "retina-monai"))
    (site,) = (tmp_path / "new").glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    user.run(python, "-m", "pip", "install", *offline, "--ignore-installed", target)
    shutil.rmtree(clone)
    for folder, installed in ((PACKAGE, ""), (REPOSITORY / "bundles", "bundles")):
        for path in folder.rglob("*"):
            if path.is_file() and path.suffix != ".pyc":
                assert (site / "retina_monai" / installed / path.relative_to(folder)).is_file()

    user.run(command, "segment", builtin_photograph(), "-o", "out")
    assert ",ok," in (user.cwd / "out/results.csv").read_text()
    where = "from retina_monai.shipped import bundle_folder as at; print(at('rtnet'))"
    assert str(site) in user.run(python, "-c", where)

    name = {"wheel": "subpixel_unet", "git": "rtnet"}[source]
    user.run(command, "export", name, "-o", "exported")
    brief = ["--epochs=1", "--steps_per_epoch=1", "--batch_size=2", "--diameter=256"]
    training = [python, "-m", "monai.bundle", "run", "training", *brief, "--output_dir=run"]
    user.run(*training, "--config_file", f"exported/{name}/train.json")
    trained, exported = (
        json.loads((user.cwd / bundle / "configs/inference.json").read_text())
        for bundle in ("run", f"exported/{name}")
    )
    assert trained["network_def"] == exported["network_def"] and trained["demo"]
    assert user.attempts() == []
