"""Which photograph and class each of a user's mask files belongs to, by its name."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from retina_monai.classes import LESION_NAMES, VESSELS
from retina_monai.datasets.files import pictures_below
from retina_monai.errors import InputError
from retina_monai.imaging.discover import IMAGE_SUFFIXES

#: Roles of a file, beside the classes: a label map of lesions, and a mask whose name does not say.
LESION_MAP, UNNAMED = "lesions", ""

_ROLES = {
    **{short: short for short in LESION_NAMES},
    **{long.replace(" ", "_"): short for short, long in LESION_NAMES.items()},
    "hemorrhages": "he",
    "vessel": VESSELS,
    VESSELS: VESSELS,
    "disc": "disc",
    LESION_MAP: LESION_MAP,
}
_ENDINGS = ("", "_mask", "_label", "_seg", "_segmentation", "_gt")
_EXTENSION = re.compile(f"({'|'.join(map(re.escape, IMAGE_SUFFIXES))})$", re.IGNORECASE)
# What ``segment`` writes beside its masks.
_NOT_A_MASK = re.compile(r"overlay\.jpg|\w+_prob\.png")


def class_name(text: str) -> str:
    """Our name for a class as people write it: ``"Hard exudates"`` gives ``"ex"``."""
    return _ROLES.get(_simplified(text), text)


def without_extension(path: Path) -> str:
    return _EXTENSION.sub("", path.as_posix())


def match_masks(
    photographs: Sequence[Path], images: Path, masks: Path
) -> tuple[dict[Path, dict[str, Path]], list[Path]]:
    """Each photograph's mask files by role, and the mask files that belong to none."""
    by_name: dict[str, list[Path]] = {}
    for path in pictures_below(masks):
        if not _NOT_A_MASK.fullmatch(path.name):
            by_name.setdefault(_simplified(without_extension(path.relative_to(masks))), []).append(
                path
            )
    owners: dict[Path, Path] = {}
    matches: dict[Path, dict[str, Path]] = {photograph: {} for photograph in photographs}
    for photograph, found in matches.items():
        for name, role in _possible_names(photograph.relative_to(images)):
            for path in by_name.get(name, ()):
                if found.setdefault(role, path) != path:
                    raise InputError(
                        f"'{photograph}' has two masks, '{found[role]}' and '{path}': remove one."
                    )
                if owners.setdefault(path, photograph) != photograph:
                    raise InputError(
                        f"The mask '{path}' fits both '{owners[path]}' and '{photograph}': "
                        "rename one of them."
                    )
    return matches, [path for paths in by_name.values() for path in paths if path not in owners]


def _possible_names(photograph: Path) -> Iterator[tuple[str, str]]:
    for name in map(_simplified, (without_extension(photograph), photograph.as_posix())):
        for ending in _ENDINGS:
            yield f"{name}{ending}", UNNAMED
        for word, role in _ROLES.items():
            for separator, ending in product("/_", _ENDINGS):
                yield f"{name}{separator}{word}{ending}", role
            for ending in (*_ENDINGS, f"_{word}"):
                yield f"{word}/{name}{ending}", role


def _simplified(name: str) -> str:
    """Blind to case, to the kind of separator, and to how a file system composes accents."""
    return re.sub(r"[ .-]", "_", unicodedata.normalize("NFC", name).casefold())
