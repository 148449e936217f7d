"""For maintainers: ``python -m retina_monai.publishing.ship RUN`` makes a run the shipped model."""

import argparse
from pathlib import Path

import cv2
import numpy as np

from retina_monai.bundling.configs import copy_to_root, copy_weights, write_configs
from retina_monai.datasets.demo import builtin_photograph
from retina_monai.errors import InputError
from retina_monai.imaging.field import find_field
from retina_monai.imaging.read import read_photograph
from retina_monai.inference.model import Model
from retina_monai.shipped import BUNDLES, bundle_folder

#: The :func:`fingerprint` of a shipped model, which a test holds every runtime to.
FINGERPRINT = "models/fingerprint.npy"


def fingerprint(model: Model) -> np.ndarray:
    """Log-probabilities for the built-in photograph, averaged down to (classes, 32, 32).

    The eye is healthy, so without the logarithm any lesion model would give zeros.
    """
    pixels = read_photograph(builtin_photograph()).pixels
    maps = np.log(model.predict(pixels, find_field(pixels)).maps + 1e-6)
    return np.stack([cv2.resize(plane, (32, 32), interpolation=cv2.INTER_AREA) for plane in maps])


def ship(run: Path) -> Path:
    """Replace the weights and configs of the shipped bundle of the run's kind, and return it.

    Given that bundle itself, this only refreshes what is derived from its weights.
    """
    model = Model(run, "torch")
    if model.spec.demo or model.spec.name not in BUNDLES:
        raise InputError(f"'{run}' is a demo, or not one of {', '.join(BUNDLES)}.")
    bundle = bundle_folder(model.spec.name)
    expected = fingerprint(model).astype(np.float16)
    copy_weights(run, bundle)
    np.save(bundle / FINGERPRINT, expected)
    write_configs(bundle, model.spec)
    copy_to_root(bundle)
    return bundle


def main() -> None:
    parser = argparse.ArgumentParser("python -m retina_monai.publishing.ship", description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    try:
        for run in parser.parse_args().runs:
            print(f"Shipped {run} as {ship(run)}")
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
