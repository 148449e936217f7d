"""Names of the things that the models find."""

from collections.abc import Iterable, Sequence

from retina_monai.errors import InputError

VESSELS = "vessels"

#: In the order of their values in ``lesions.png``, counting from 1.
LESIONS = ("ex", "he", "ma", "se")

LESION_NAMES = {
    "ex": "hard exudates",
    "he": "haemorrhages",
    "ma": "microaneurysms",
    "se": "soft exudates",
}

LANDMARKS = ("disc", "disc_centre", "fovea")


def task_of(classes: Iterable[str]) -> str:
    """What a model of these classes is for: ``"vessels"``, ``"lesions"`` or ``"landmarks"``."""
    found = set(classes)
    # A lesion model may know only some kinds; the others' measurements stay blank.
    if found <= set(LESIONS):
        return "lesions"
    if found == {VESSELS}:
        return "vessels"
    if found == set(LANDMARKS):
        return "landmarks"
    raise InputError(
        f"A model finds {VESSELS}, or any of {', '.join(LESIONS)}, or all of "
        f"{', '.join(LANDMARKS)}; got {', '.join(sorted(found))}."
    )


def label_values(classes: Sequence[str]) -> dict[str, int]:
    """The value of each class. A lesion keeps its value in a model that knows only some kinds."""
    order = LESIONS if task_of(classes) == "lesions" else classes
    return {name: order.index(name) + 1 for name in classes}
