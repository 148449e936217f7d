"""For maintainers: make a run the shipped model."""

import argparse
import json
import re
from pathlib import Path

import cv2
import numpy as np

from retina_monai.bundling.configs import copy_to_root, copy_weights, write_configs, write_json
from retina_monai.datasets.demo import builtin_photograph
from retina_monai.errors import InputError
from retina_monai.imaging.field import find_field
from retina_monai.imaging.read import read_photograph
from retina_monai.inference.model import Model
from retina_monai.publishing.stages import add_stage
from retina_monai.shipped import BUNDLES, bundle_folder
from retina_monai.training.recipes import WIRING, write_fine_tuning_recipe

#: The :func:`fingerprint` of a shipped model, which a test holds every runtime to.
FINGERPRINT = "models/fingerprint.npy"


def fingerprint(model: Model) -> np.ndarray:
    """Log-probabilities for the built-in photograph, averaged down to (classes, 32, 32).

    The eye is healthy, so without the logarithm any lesion model would give zeros.
    """
    pixels = read_photograph(builtin_photograph()).pixels
    maps = np.log(model.predict(pixels, find_field(pixels)).maps + 1e-6)
    return np.stack([cv2.resize(plane, (32, 32), interpolation=cv2.INTER_AREA) for plane in maps])


def ship(run: Path, as_stage: bool = False) -> Path:
    """Replace the weights and configs of the shipped bundle of the run's name, and return it.

    Given that bundle itself, this only refreshes what is derived from its weights and from the
    templates. ``as_stage`` also adds the run's recipe to the bundle's stages.
    """
    model = Model(run, "torch")
    if model.spec.demo or not re.fullmatch(r"\w+", model.spec.name):
        raise InputError(f"'{run}' is a demo, or its name is not a single word.")
    bundle = bundle_folder(BUNDLES[0]).with_name(model.spec.name)
    expected = fingerprint(model).astype(np.float16)
    if as_stage:
        add_stage(bundle, run)
    write_fine_tuning_recipe(run, bundle)
    copy_weights(run, bundle)
    np.save(bundle / FINGERPRINT, expected)
    write_configs(bundle, model.spec)
    copy_to_root(bundle)
    if (from_scratch := bundle / "train.json").is_file():
        write_json(from_scratch, json.loads(from_scratch.read_bytes()) | WIRING)
    return bundle


def main() -> None:
    parser = argparse.ArgumentParser("python -m retina_monai.publishing.ship", description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    parser.add_argument("--stage", action="store_true", help="add each as its model's next stage")
    options = parser.parse_args()
    try:
        for run in options.runs:
            print(f"Shipped {run} as {ship(run, options.stage)}")
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
