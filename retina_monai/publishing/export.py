"""``retina-monai export``: a model as a standard bundle that can be passed on."""

import os
import shutil
import tempfile
from pathlib import Path

from retina_monai.bundling.configs import copy_to_root, copy_weights, write_configs
from retina_monai.errors import InputError
from retina_monai.model_spec import ONNX_WEIGHTS, ModelSpec
from retina_monai.shipped import bundle_folder
from retina_monai.training.recipes import DEMO_OVERLAY, write_fine_tuning_recipe


def export_bundle(source: str | Path, folder: str | Path) -> Path:
    """Write ``<name>/``, ``<name>.zip`` and ``<name>.onnx`` in ``folder``, and return the first.

    Of a run, only the weights and ``docs/`` are copied. The configs are written anew, so its
    checkpoints, file names and paths stay behind.

    Args:
        source: a shipped model's name, or the folder of a run or bundle.
        folder: is made if need be. Nothing in it is overwritten.
    """
    source, folder = bundle_folder(source), Path(folder)
    spec = ModelSpec.read(source)
    if Path(spec.name).name != spec.name or not spec.name.strip("."):
        raise InputError(f"The model's name {spec.name!r} cannot be the name of a folder.")
    names = (spec.name, f"{spec.name}.zip", f"{spec.name}.onnx")
    if folder.is_file():
        raise InputError(f"'{folder}' is a file, not a folder.")
    for name in names:
        if os.path.lexists(folder / name):
            raise InputError(f"'{folder / name}' exists already: name another folder.")

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".part-", dir=folder) as scratch:
        draft = Path(scratch, spec.name)
        copy_weights(source, draft)
        if (source / "docs").is_dir():
            shutil.copytree(source / "docs", draft / "docs", ignore=shutil.ignore_patterns(".*"))
        write_configs(draft, spec)
        write_fine_tuning_recipe(source, draft)
        copy_to_root(draft, "train.json", DEMO_OVERLAY)
        shutil.make_archive(str(draft), "zip", scratch, spec.name)
        shutil.copyfile(draft / ONNX_WEIGHTS, Path(scratch, names[2]))
        for name in names:
            Path(scratch, name).rename(folder / name)
    return folder / spec.name
