"""Run a recipe: check it, train, and leave a bundle behind."""

import logging
import secrets
import shlex
import signal
import sys
import threading
import time
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from monai.bundle import ConfigParser

from retina_monai.allocator import keep_freed_memory
from retina_monai.atomic import write_bytes
from retina_monai.bundling.configs import write_json
from retina_monai.errors import InputError
from retina_monai.model_spec import TRAIN_CONFIG
from retina_monai.training.best_bundle import write_bundle
from retina_monai.training.checkpoints import LAST
from retina_monai.training.data import TrainingData
from retina_monai.training.devices import from_first_process, process_group, rank
from retina_monai.training.recipes import Recipe, stored_recipe, wired
from retina_monai.training.settings import check_device, check_settings

logger = logging.getLogger(__name__)

PHOTOGRAPHS = "checkpoints/photographs.sha256"
LOCK = "checkpoints/lock"
NO_STARTING_WEIGHTS = {"initial_weights": None, "encoder_weights": None, "pretrained": False}
#: Stored by value, since on resuming their expressions could give another.
PINNED = ("demo", "accumulation_steps", "initial_weights", "pretrained", "teacher_weights")


def run_recipe(recipe: Recipe, demo_overlay: Recipe | None = None) -> Path:
    """Train, or with ``resume`` go on, and return the run's folder.

    Args:
        recipe: with or without its wiring.
        demo_overlay: settings that apply if the data turns out to be the demo set.
    """
    keep_freed_memory()
    # Progress must show even where MONAI found no logging.conf beside the config.
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S", stream=sys.stdout)
    logging.getLogger("retina_monai").setLevel(logging.INFO)
    parser = ConfigParser(wired(recipe))
    try:
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                # A scheduler's SIGTERM then ends the run as Ctrl-C does.
                earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
                stack.callback(signal.signal, signal.SIGTERM, earlier)
            stack.enter_context(process_group(check_device(parser.get_parsed_content("device"))))
            return _train(parser, demo_overlay or {})
    except RuntimeError as error:  # MONAI's wrapping of a component's error
        cause: BaseException | None = error
        while cause := cause and cause.__cause__:
            if isinstance(cause, InputError):
                raise cause from None
        raise


def _train(parser: ConfigParser, demo_overlay: Recipe) -> Path:
    resumed = parser["resume"] and Path(str(parser["resume"])).absolute()
    folder = resumed or from_first_process(_new_folder(parser))
    parser["output_dir"] = str(folder)
    start = parser.get_parsed_content("initial_weights")
    if (folder / LAST).is_file():
        # The checkpoint replaces them, and they may have moved or be out of reach.
        parser.update({key: none for key, none in NO_STARTING_WEIGHTS.items() if key in parser})

    data = parser.get_parsed_content("data")
    logger.info("Photographs: %s.", data)
    if data.demo:
        logger.warning("DEMO: a short run on generated images. Use --dataset_dir for real data.")
        parser.update(demo_overlay)
    # Whatever is wrong shows before the run's folder exists, and the network's faults before
    # the photographs are loaded.
    check_settings(parser)
    _check_same_photographs(folder, data)
    torch.manual_seed(parser.get_parsed_content("seed"))
    parser.get_parsed_content("network")
    trainer = parser.get_parsed_content("train::trainer")
    with _held(folder) if rank() == 0 else nullcontext():
        if rank() == 0:
            _store_recipe(folder, parser, data)
        logger.info("Training on %s into %s", trainer.state.device, folder)
        try:
            trainer.run()
            if rank() == 0:
                write_bundle(folder, parser, start and str(start))
        except KeyboardInterrupt:
            raise SystemExit(f"Stopped. To go on:\n  {_resume_command(folder)}") from None
    if rank() == 0:
        _print_next_steps(folder, data, trainer.state.epoch < trainer.state.max_epochs)
    return folder


def _held(folder: Path) -> AbstractContextManager[object]:
    """Two trainings in one folder would overwrite each other's checkpoints."""
    try:
        return FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another process is training in '{folder}'.") from None


def _check_same_photographs(folder: Path, data: TrainingData) -> None:
    """On others, the best score would mean nothing, and learnt photographs could validate."""
    noted = folder / PHOTOGRAPHS
    if noted.is_file() and noted.read_text() != data.digest:
        raise InputError(
            f"'{folder}' began on other photographs than those in {data.folders[0]}. To learn "
            "from these, start a new run with --initial_weights."
        )


def _store_recipe(folder: Path, parser: ConfigParser, data: TrainingData) -> None:
    """Of the settings given to a resumed run, only the data's new place is kept."""
    if parser["resume"]:
        stored = stored_recipe(folder)
    else:
        stored = parser.get() | {"time_budget": None, "output_dir": None}
        stored |= {key: parser.get_parsed_content(key) for key in PINNED if key in stored}
    stored["dataset_dir"] = [str(path) for path in data.folders]
    write_bytes(folder / PHOTOGRAPHS, data.digest.encode())
    write_json(folder / TRAIN_CONFIG, stored)


def _new_folder(recipe: ConfigParser) -> Path:
    if recipe["output_dir"] is None:
        unique = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
        return Path("runs", recipe["name"], unique).absolute()
    folder = Path(str(recipe["output_dir"])).expanduser().absolute()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"--output_dir '{folder}' is not empty. To go on with it, use --resume.")
    return folder


def _print_next_steps(folder: Path, data: TrainingData, paused: bool) -> None:
    run = shlex.quote(str(folder))
    if data.demo:
        print("DEMO: these weights know only generated images.")
    if paused:
        print(f"Paused. To go on:\n  {_resume_command(folder)}")
    print("To score the best weights and to use them:")
    for path in data.folders:
        print(f"  make evaluate WEIGHTS={run} DATA={shlex.quote(str(path))}")
    print(f"  retina-monai segment PHOTOGRAPHS -o OUT --bundle {run}")


def _resume_command(folder: Path) -> str:
    arguments = ["--config_file", str(folder / TRAIN_CONFIG), "--resume", str(folder)]
    return f"python -m monai.bundle run training {shlex.join(arguments)}"
