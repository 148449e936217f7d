"""Checks of constructor arguments, which arrive from JSON and the command line."""

from collections.abc import Sequence

from retina_monai.errors import InputError


def check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    """Types must match too: ``--pretrained false`` arrives as a string, which is truthy."""
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_count(name: str, value: object, minimum: int = 1, multiple_of: int = 1) -> None:
    if type(value) is not int or value < minimum:
        raise InputError(f"{name} must be a whole number, at least {minimum}, not {value!r}.")
    if value % multiple_of:
        raise InputError(f"{name} must be a multiple of {multiple_of}, not {value!r}.")


def check_counts(name: str, values: object, minimum: int = 1) -> None:
    if not isinstance(values, list | tuple) or not values:
        raise InputError(f"{name} must be a list of whole numbers, not {values!r}.")
    for value in values:
        check_count(f"Each of {name}", value, minimum)


def check_positive(name: str, value: object, maximum: float) -> None:
    if not isinstance(value, int | float) or not 0 < value <= maximum:
        raise InputError(f"{name} must be above 0 and at most {maximum}, not {value!r}.")
