"""Pixels to disc diameters and micrometres."""

from dataclasses import dataclass

from retina_monai.errors import InputError
from retina_monai.imaging.field import Field

#: Measurements by column; None is a blank: not measurable, which is not the same as zero.
Row = dict[str, float | str | None]

#: From a close-up of the disc to an ultra-wide field. A 45 degree camera sees about 13 mm.
PLAUSIBLE_FIELD_MM = (2.0, 60.0)
#: A wider field is far likelier a wrong scale than a wide camera, unless its disc bears it out.
USUAL_FIELD_MM = (2.0, 25.0)
#: A disc is about 1.8 mm across. This leaves room for very small and large ones, and for atrophy.
PLAUSIBLE_DISC_MM = (0.8, 3.2)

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


def scale_objection(
    pixel_size_um: float | None, field: Field, disc_diameter: float | None
) -> str | None:
    """Why this scale must not be used, judged by the disc or, without one, by the field."""
    if pixel_size_um is None:
        return None
    if disc_diameter:
        sizes = [
            ("optic disc", disc_diameter, PLAUSIBLE_DISC_MM),
            ("field of view", field.diameter, PLAUSIBLE_FIELD_MM),
        ]
    else:
        sizes = [("field of view", field.diameter, USUAL_FIELD_MM)]
    for name, pixels, (least, most) in sizes:
        if not least <= (mm := pixel_size_um * pixels / 1000) <= most:
            return (
                f"the pixel size of {pixel_size_um:g} micrometres is not used: it makes the "
                f"{name} {mm:.3g} mm across, not {least:g} to {most:g} mm"
            )
    return None
