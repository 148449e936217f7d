"""The ``monai.bundle`` command that is running: MONAI gives a component no handle on it."""

from __future__ import annotations

import inspect

from monai.bundle import ConfigWorkflow


def running_workflow() -> ConfigWorkflow:
    """The workflow whose config the caller is a part of."""
    frame = inspect.currentframe()
    while frame is not None:
        if isinstance(workflow := frame.f_locals.get("self"), ConfigWorkflow):
            return workflow
        frame = frame.f_back
    raise RuntimeError("No bundle is running: use `monai.bundle run`, or set `bundle_root`.")


def running_bundle() -> str:
    """The bundle that holds the first config file.

    The usual ``bundle_root``, the working directory, could hold another model's weights.
    """
    folder = running_workflow().config_root_path.absolute()
    return str(folder.parent if folder.name == "configs" else folder)
