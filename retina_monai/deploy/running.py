"""The ``monai.bundle`` command that is running: MONAI gives a component no handle on it."""

import inspect
from collections.abc import Iterator
from types import FrameType

from monai.bundle import ConfigWorkflow, load

from retina_monai.model_spec import ModelSpec


def running_workflow() -> ConfigWorkflow:
    """The workflow whose config the caller is a part of."""
    for frame in _callers():
        if isinstance(workflow := frame.f_locals.get("self"), ConfigWorkflow):
            return workflow
    raise RuntimeError("No bundle is running: use `monai.bundle run`, or set `bundle_root`.")


def running_bundle() -> str:
    """The bundle that holds the first config file.

    The usual ``bundle_root``, the working directory, could hold another model's weights.
    """
    folder = running_workflow().config_root_path.absolute()
    return str(folder.parent if folder.name == "configs" else folder)


def give_load_the_trained_network() -> None:
    """The ``initialize`` entry of ``train.json``. It does nothing for any other command.

    ``monai.bundle.load`` builds the network of ``train.json``, which is the paper's, and fills in
    whichever weights happen to fit. The rest would stay random.
    """
    if any(frame.f_code is inspect.unwrap(load).__code__ for frame in _callers()):
        parser = running_workflow().parser
        parser["network_def"] = ModelSpec.read(running_bundle()).network_def
        parser.parse(reset=True)


def _callers() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame is not None:
        yield frame
        frame = frame.f_back
