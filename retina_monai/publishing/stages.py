"""The trainings that made a shipped model: ``configs/stage1.json``, ``stage2.json`` and so on.

Each is a whole recipe but for the wiring. It names the earlier stages that it starts from, or that
teach it, as ``runs/<bundle>/stage<number>``.
"""

import argparse
import json
from pathlib import Path

from retina_monai.bundling.configs import write_json
from retina_monai.errors import InputError
from retina_monai.model_spec import TRAIN_CONFIG
from retina_monai.shipped import BUNDLES, bundle_folder
from retina_monai.training.recipes import WIRING, portable, stored_recipe
from retina_monai.training.workflow import run_recipe

_FROM_EARLIER = ("initial_weights", "teacher_weights")


def stage_files(bundle: Path) -> list[Path]:
    return sorted(bundle.glob("configs/stage*.json"), key=lambda file: int(file.stem[5:]))


def add_stage(bundle: Path, run: Path) -> Path:
    """Write the recipe of a run as a bundle's next stage, and return the file."""
    recipe, number = stored_recipe(run), len(stage_files(bundle)) + 1
    if (recipe["initial_weights"] is None) != (number == 1):
        raise InputError(f"'{run}' cannot be stage {number}: the first alone starts from nothing.")
    recipe["dataset_dir"] = [f"data/{Path(folder).name}" for folder in recipe["dataset_dir"]]
    if "teacher_weights" in recipe:
        recipe["teacher_weights"] = "@initial_weights"
    runs = f"runs/{recipe['name']}/stage"
    places = {"name": recipe["name"], "output_dir": f"{runs}{number}"}
    if number > 1:
        places["initial_weights"] = f"{runs}{number - 1}"
    file = bundle / f"configs/stage{number}.json"
    write_json(file, places | portable(recipe, run) | {"training": WIRING["training"]})
    return file


def retrain(name: str, data: Path, output: Path, **settings: object) -> Path:
    """Run a shipped model's stages into ``output``, or go on with them, and return the last.

    Args:
        name: of the bundle.
        data: the folder that holds the data sets by name.
        output: gets a run for each stage.
        settings: replace entries of every stage.
    """
    stages = {file.stem: json.loads(file.read_bytes()) for file in stage_files(bundle_folder(name))}
    for stage in stages.values():
        stage["dataset_dir"] = [str(data / Path(folder).name) for folder in stage["dataset_dir"]]
        # Now, and not hours from now.
        if missing := [folder for folder in stage["dataset_dir"] if not Path(folder).is_dir()]:
            raise InputError(f"{name} was trained on '{missing[0]}', which is missing.")
    done: dict[str, str] = {}
    for stem, stage in stages.items():
        run = (output / stem).absolute()
        if (run / TRAIN_CONFIG).is_file():
            run_recipe(
                stored_recipe(run) | {"resume": str(run), "dataset_dir": stage["dataset_dir"]}
            )
        else:
            earlier = {key: done[stage[key]] for key in _FROM_EARLIER if stage.get(key) in done}
            run_recipe(stage | settings | earlier | {"output_dir": str(run)})
        done[stage["output_dir"]] = str(run)
    return run


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m retina_monai.publishing.stages", description=__doc__
    )
    parser.add_argument("name", choices=BUNDLES)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="gets a run for each stage"
    )
    options = parser.parse_args()
    try:
        retrain(options.name, options.data, options.output)
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
