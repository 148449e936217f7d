"""Training in MONAI Label's ``monaibundle`` app, which puts its list of labels in the config."""

from pathlib import Path

from monai.bundle import ConfigParser

from retina_monai.bundling.configs import copy_weights, write_configs
from retina_monai.errors import InputError
from retina_monai.model_spec import INFERENCE_CONFIG, ModelSpec
from retina_monai.shipped import BUNDLES, bundle_folder
from retina_monai.training.fine_tuning import Settings, fine_tune
from retina_monai.training.history import History
from retina_monai.training.recipes import write_fine_tuning_recipe


def fine_tune_in_place(config: ConfigParser) -> Path:
    """The app reads ``models/model.pt`` again afterwards, so the model in use is copied there."""
    items = config["train::dataset::data"]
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
        write_fine_tuning_recipe(bundle, original)
        write_configs(original, spec)
    return original
