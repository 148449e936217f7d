"""The ``run`` entry of ``train.json``, which is what MONAI Label's ``monaibundle`` app calls."""

from pathlib import Path

from retina_monai.bundling.configs import copy_weights, write_configs, write_json
from retina_monai.deploy.running import running_workflow
from retina_monai.errors import InputError
from retina_monai.model_spec import INFERENCE_CONFIG, TRAIN_CONFIG, ModelSpec
from retina_monai.shipped import BUNDLES, bundle_folder
from retina_monai.training import train
from retina_monai.training.fine_tuning import Settings, fine_tune
from retina_monai.training.fine_tuning_recipe import fine_tuning_recipe
from retina_monai.training.history import History


def run() -> Path:
    """Train as ``training`` does, unless the app has put its own list of labels in the config.

    The app means the bundle's weights to be fine-tuned, but ``train.json`` may describe another
    network. It then reads ``models/model.pt`` again, so the result is copied there.
    """
    config = running_workflow().parser
    items = config["train::dataset::data"]
    if not isinstance(items, list) or "bundle_root" not in config:
        return train()
    bundle = Path(config.get_parsed_content("bundle_root")).resolve()
    if bundle in [bundle_folder(name).resolve() for name in BUNDLES]:
        raise InputError(f"'{bundle}' holds shipped weights: give the app a copy, not a link.")
    if isinstance(validation := config["validate::dataset::data"], list):
        items = items + validation
    labelled = {Path(i["image"]).name: (Path(i["image"]), Path(i["label"])) for i in items}
    history = History(bundle / "fine-tuned", _original(bundle))
    fine_tune(history, labelled, Settings(max_epochs=config["train::trainer::max_epochs"]))
    copy_weights(history.current, bundle)
    write_configs(bundle, ModelSpec.read(history.current))
    return history.current


def _original(bundle: Path) -> Path:
    """A copy of the bundle from before its first fine-tuning."""
    spec = ModelSpec.read(bundle)
    original = bundle / "fine-tuned/original" / spec.name
    if not (original / INFERENCE_CONFIG).is_file():
        copy_weights(bundle, original)
        write_json(original / TRAIN_CONFIG, fine_tuning_recipe(bundle))
        write_configs(original, spec)
    return original
