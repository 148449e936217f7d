"""Whether a picture can be trusted to show what is in the eye.

A network finds no lesions in a black frame either. These checks keep that from reading as health.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum, StrEnum, auto

import numpy as np

from retina_monai.imaging.appearance import Appearance, measure_appearance
from retina_monai.imaging.field import Field

#: Microaneurysms are not counted in a field with a smaller diameter, in pixels.
SMALLEST_FIELD_FOR_MICROANEURYSMS = 800
#: Below this diameter nothing is counted: a third of the vessels and most lesions are lost.
SMALLEST_FIELD = 360
#: Blocks this stark hide lesions. In a field of over 2000 pixels they are smaller, and hide less.
_BLOCKINESS, _BLOCKY_FIELD = 4.0, 2000


class Detail(IntEnum):
    """The finest things that a photograph shows well enough to measure."""

    NONE = auto()
    VESSELS = auto()
    COARSE = auto()  # most lesions too
    FINE = auto()  # microaneurysms too


class Status(StrEnum):
    """How far a photograph's results can be trusted. Only a batch has failed ones."""

    OK = auto()
    WARNING = auto()
    UNSUITABLE = auto()
    FAILED = auto()


@dataclass(frozen=True)
class Doubt:
    """Something to say about a photograph, and how much can be measured despite it."""

    message: str
    detail: Detail = Detail.FINE
    status: Status = Status.WARNING


def verdict(doubts: Iterable[Doubt]) -> Doubt:
    """All doubts in one, the gravest first."""
    ranked = sorted(doubts, key=lambda doubt: -list(Status).index(doubt.status))
    return Doubt(
        "; ".join(doubt.message for doubt in ranked),
        min((doubt.detail for doubt in ranked), default=Detail.FINE),
        ranked[0].status if ranked else Status.OK,
    )


def assess(pixels: np.ndarray, field: Field) -> list[Doubt]:
    """Judge an RGB uint8 picture. ``docs/inputs.md`` lists the checks and how they were tried."""
    look = measure_appearance(pixels, field)
    if look is None:
        return [Doubt("no field of view was found", Detail.NONE, Status.UNSUITABLE)]
    if reason := _reason_to_refuse(look, field):
        return [Doubt(reason, Detail.NONE, Status.UNSUITABLE)]
    return [Doubt(*doubt) for doubt in _doubts(look, field)]


def _reason_to_refuse(look: Appearance, field: Field) -> str | None:
    if max(look.colour) < 12:
        return "blank, or too dark to show the retina"
    if look.roughness < 0.001:
        return "blank: the picture has no detail"
    if look.hue_spread < 0.012 and _is_grey(look):
        return "not a colour photograph: it is grey, as angiograms and red-free images are"
    if not field.is_round and (_is_busy(look) or _is_blue(look) or look.lines < 0.015):
        return "does not look like a fundus photograph"
    if look.lines < 0.002:
        return "no vessels are visible: too blurred or hazy, or not a fundus photograph"
    return None


def _doubts(look: Appearance, field: Field) -> Iterator[tuple[str, Detail]]:
    red, green, blue = look.colour
    whole = math.pi * (field.diameter / 2) ** 2
    if look.lost > 0.15 or field.area < (0.6 if field.is_round else 0.5) * whole:
        yield "much of the field of view is black, burnt out or cut off", Detail.NONE
    elif look.beside > 0.4:
        yield "the picture seems to hold several photographs: save each alone", Detail.NONE

    if max(look.colour) < 28:
        yield "too dark to show small lesions", Detail.NONE
    elif _is_blue(look):
        yield "the picture is blue: are its channels in the order BGR?", Detail.NONE
    elif look.hue_spread < 0.012 or green > 2 * red or (green > 0.85 * red and blue < green / 20):
        yield "false colour, as from a tinted grey image or a laser scanner", Detail.NONE
    elif _is_busy(look):
        yield "colours or contrast are unlike a fundus photograph's", Detail.NONE

    if look.lines < 0.015:
        yield "few vessels are visible: hazy, obscured or out of focus", Detail.NONE
    elif field.resolution < SMALLEST_FIELD:
        yield (
            f"the field is {field.resolution:.0f} pixels across, too small to measure",
            Detail.NONE,
        )
    elif look.blockiness > _BLOCKINESS * max(field.resolution / _BLOCKY_FIELD, 1):
        yield "compressed so hard that small vessels and lesions are lost", Detail.NONE
    elif field.resolution < SMALLEST_FIELD_FOR_MICROANEURYSMS:
        message = f"the field is {field.resolution:.0f} pixels across, too small for microaneurysms"
        yield message, Detail.COARSE


def _is_grey(look: Appearance) -> bool:
    return min(look.colour) >= 0.9 * max(look.colour)


def _is_blue(look: Appearance) -> bool:
    red, _, blue = look.colour
    return blue > 1.4 * red


def _is_busy(look: Appearance) -> bool:
    """A retina is smooth and of nearly one hue; everyday scenes are not."""
    return look.roughness > 0.14 or look.edges > 110 or look.hue_spread > 0.35
