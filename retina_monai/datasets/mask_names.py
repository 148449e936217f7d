"""Which photograph and class each of a user's mask files belongs to, by its name."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from retina_monai.datasets.files import pictures_below
from retina_monai.datasets.mask_files import label_map_tasks
from retina_monai.errors import InputError
from retina_monai.imaging.discover import IMAGE_SUFFIXES
from retina_monai.tasks import categories

#: A file's role is a class, a task whose label map it is, or this if its name does not say.
UNNAMED = ""

_SYNONYMS = {
    "hemorrhages": "he",
    "vessel": "vessels",
    "av": "arteries_veins",
    "avmanual": "arteries_veins",
}
_ENDINGS = ("", "_mask", "_label", "_seg", "_segmentation", "_gt")
_EXTENSION = re.compile(f"({'|'.join(map(re.escape, IMAGE_SUFFIXES))})$", re.IGNORECASE)
_PREDICTED = re.compile(r"_(probs?|probability|pred|prediction)$")
# What ``segment`` writes beside its masks.
_NOT_A_MASK = re.compile(r"overlay\.jpg|\w+_prob\.png")


def class_name(text: str) -> str:
    """Our name for a class as people write it: ``"Hard exudates"`` gives ``"ex"``."""
    return _roles().get(_simplified(text), text)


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


def match_predictions(
    photographs: Sequence[Path], folder: Path
) -> dict[Path, list[tuple[str, Path]]]:
    """The files that another tool named after each photograph, each with its role."""
    by_name: dict[str, list[Path]] = {}
    for path in sorted([*pictures_below(folder), *folder.rglob("*.npy")]):
        name = _simplified(without_extension(path.relative_to(folder)).removesuffix(".npy"))
        by_name.setdefault(_PREDICTED.sub("", name), []).append(path)
    return {
        photograph: list(
            dict.fromkeys(
                (role, path)
                for name, role in _possible_names(Path(photograph.name))
                for path in by_name.get(name, ())
            )
        )
        for photograph in photographs
    }


def _roles() -> dict[str, str]:
    """The role that each word of a file's name stands for."""
    names = [*categories(), *(task.name for task in label_map_tasks())]
    titles = {_simplified(category.title): name for name, category in categories().items()}
    return {name: name for name in names} | titles | _SYNONYMS


def _possible_names(photograph: Path) -> Iterator[tuple[str, str]]:
    for name in map(_simplified, (without_extension(photograph), photograph.as_posix())):
        for ending in _ENDINGS:
            yield f"{name}{ending}", UNNAMED
        for word, role in _roles().items():
            for separator, ending in product("/_", _ENDINGS):
                yield f"{name}{separator}{word}{ending}", role
            for ending in (*_ENDINGS, f"_{word}"):
                yield f"{word}/{name}{ending}", role


def _simplified(name: str) -> str:
    """Blind to case, to the kind of separator, and to how a file system composes accents."""
    return re.sub(r"[ .-]", "_", unicodedata.normalize("NFC", name).casefold())
