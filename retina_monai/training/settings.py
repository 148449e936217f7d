"""Refuse settings that would fail deep inside a training, or silently change it."""

import difflib
import inspect
from collections.abc import Iterable
from pydoc import locate
from typing import Any, NoReturn

import torch
from monai.bundle import ComponentLocator, ConfigComponent, ConfigParser

from retina_monai.errors import InputError
from retina_monai.networks.activation import activate
from retina_monai.tasks import task_of
from retina_monai.training.recipes import Recipe, unreferenced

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


def check_names(recipe: Recipe, base: Recipe) -> None:
    """MONAI accepts any override, so a misspelt one would train with the value in ``base``."""
    for key in unreferenced(recipe):
        if key not in base:
            _refuse_name("", key, [name for name in recipe if name != key])
    for section, known in base.items():
        # The sampler refuses an unknown data set itself.
        if section != "shares" and isinstance(known, dict) and "_target_" not in known:
            given = recipe.get(section)
            for key in given.keys() - known.keys() if isinstance(given, dict) else ():
                if f"@{section}::{key}" not in str(recipe):
                    _refuse_name(f"{section}::", key, known)
    _check_arguments(recipe, "", ComponentLocator())


def _check_arguments(config: Any, prefix: str, locator: ComponentLocator) -> None:
    if ConfigComponent.is_instantiable(config):
        component = ConfigComponent(config, locator=locator)
        if callable(target := locate(component.resolve_module_name())):
            known = inspect.signature(target).parameters
            if not any(each.kind is each.VAR_KEYWORD for each in known.values()):
                for name in component.resolve_args().keys() - known.keys():
                    _refuse_name(prefix, name, known)
    if isinstance(config, dict | list):
        for key, item in config.items() if isinstance(config, dict) else enumerate(config):
            _check_arguments(item, f"{prefix}{key}::", locator)


def _refuse_name(prefix: str, name: str, known: Iterable[str]) -> NoReturn:
    close = difflib.get_close_matches(name, known, n=1)
    hint = f" Did you mean '{prefix}{close[0]}'?" if close else ""
    raise InputError(f"The recipe has no setting '{prefix}{name}'.{hint}")


def check_settings(parser: ConfigParser) -> None:
    """Raise ``InputError`` for the first of the recipe's settings that cannot be used."""
    value = parser.get_parsed_content

    def require(name: str, holds: bool, expected: str) -> None:
        if not holds:
            raise InputError(f"{name} must be {expected}, got {value(name)!r}.")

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


def check_device(device: str | torch.device) -> torch.device:
    try:
        return torch.empty(0, device=device).device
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
