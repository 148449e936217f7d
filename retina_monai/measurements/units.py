"""Pixels to disc diameters and micrometres."""

from dataclasses import dataclass

from retina_monai.errors import InputError
from retina_monai.imaging.field import Field

#: Measurements by column; None is a blank: not measurable, which is not the same as zero.
Row = dict[str, float | str | None]

#: From a close-up of the disc to an ultra-wide field. A 45 degree camera sees about 13 mm.
PLAUSIBLE_FIELD_MM = (2.0, 60.0)

_SUFFIXES = {1: "{}", 2: "{}2", -1: "per_{}"}


def unit_columns(name: str, power: int = 1) -> list[str]:
    """The three columns of a length (``power`` 1), an area (2) or an inverse length (-1)."""
    return [f"{name}_{_SUFFIXES[power].format(unit)}" for unit in ("px", "dd", "um")]


@dataclass(frozen=True)
class Units:
    """What is known of one photograph's scale."""

    disc_diameter: float | None
    pixel_size_um: float | None

    def express(self, name: str, pixels: float | None, power: int = 1) -> Row:
        """A quantity in pixels, and in each other unit that is known."""
        in_px, in_dd, in_um = unit_columns(name, power)
        row: Row = {in_px: pixels, in_dd: None, in_um: None}
        if pixels is not None and self.disc_diameter:
            row[in_dd] = pixels / self.disc_diameter**power
        if pixels is not None and self.pixel_size_um:
            row[in_um] = pixels * self.pixel_size_um**power
        return row


def check_pixel_size(pixel_size_um: float, field: Field) -> None:
    """Refuse a scale that no eye fits, as when millimetres are given for micrometres."""
    least, most = PLAUSIBLE_FIELD_MM
    field_mm = pixel_size_um * field.diameter / 1000
    if not least <= field_mm <= most:
        raise InputError(
            f"a pixel size of {pixel_size_um:g} micrometres makes the field of view "
            f"{field_mm:.3g} mm across, not {least:g} to {most:g} mm: give micrometres per pixel "
            f"(about {13_000 / max(field.diameter, 1):.2g} if this is a 45 degree photograph)"
        )
