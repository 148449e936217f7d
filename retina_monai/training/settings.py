"""Refuse settings that would fail deep inside a training, or silently change it."""

import torch
from monai.bundle import ConfigParser

from retina_monai.errors import InputError
from retina_monai.networks.activation import activate
from retina_monai.tasks import task_of

COUNTS = (
    "epochs",
    "steps_per_epoch",
    "batch_size",
    "accumulation_steps",
    "val_interval",
    "diameter",
    "crop_size",
)
SWITCHES = ("pretrained", "mixed_precision", "compile", "schedule_by_epoch")


def check_settings(parser: ConfigParser) -> None:
    """Raise ``InputError`` for the first of the recipe's settings that cannot be used."""
    value = parser.get_parsed_content

    def require(name: str, holds: bool, expected: str) -> None:
        if not holds:
            raise InputError(f"{name} must be {expected}, got {value(name)!r}.")

    _check_device(value("device"))  # Other settings depend on it.
    for name in COUNTS if value("tile") is None else (*COUNTS, "tile"):
        require(name, type(value(name)) is int and value(name) > 0, "a whole number above 0")
    for name in SWITCHES:
        require(name, name not in parser or value(name) in (True, False), "True or False")
    steps = value("accumulation_steps")
    multiple = f"a multiple of accumulation_steps ({steps})"
    require("batch_size", value("batch_size") % steps == 0, multiple)
    rate, budget, shares = map(value, ("learning_rate", "time_budget", "shares"))
    require("learning_rate", _is_number(rate) and rate > 0, "a number above 0")
    require("time_budget", budget is None or _is_number(budget), "a number of minutes")
    peak = value("least_peak")
    require("least_peak", _is_number(peak) and 0 <= peak < 1, "a probability below 1")
    require("shares", _are_shares(shares), "fractions by data set that add up to 1 at most")
    activate(torch.zeros(1, 1), value("activation"))  # or it would first run at validation
    task_of(value("classes"))  # or it would first run at the export


def _check_device(device: str | torch.device) -> None:
    try:
        torch.empty(0, device=device)
    except RuntimeError, AssertionError, TypeError:  # A torch without CUDA asserts.
        raise InputError(f"This machine has no device {device!r}: try cpu or cuda.") from None


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _are_shares(shares: object) -> bool:
    return (
        isinstance(shares, dict)
        and all(_is_number(share) and share >= 0 for share in shares.values())
        and round(sum(shares.values()), 9) <= 1
    )
