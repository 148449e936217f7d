"""What a user's masks show when their names do not say."""

import json
from collections.abc import Sequence
from pathlib import Path

from PIL import ImageColor

from retina_monai.datasets.mask_files import Label, mask_content
from retina_monai.datasets.mask_names import class_name
from retina_monai.errors import InputError
from retina_monai.tasks import TASKS, Task

KEY_FILE = "classes.json"

_ADVICE = f"Name the classes in '{KEY_FILE}' beside 'images', or give each a folder: 'masks/ex/'."


def read_key(folder: Path) -> dict[str, Label]:
    """Each class's number or colour from ``classes.json``, as in ``{"ex": 1}``; or nothing."""
    path = folder / KEY_FILE
    if not path.is_file():
        return {}
    try:
        entries = json.loads(path.read_bytes())
        if not isinstance(entries, dict) or not entries:
            raise ValueError('expected something like {"ex": 1} or {"ex": "#ff0000"}')
        key = {class_name(name): _label(label) for name, label in entries.items()}
        if len(set(key.values())) < len(entries):
            raise ValueError("a class or a label is given twice")
        if len({type(label) for label in key.values()}) > 1:
            raise ValueError("numbers and colours are mixed")
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read '{path}': {error}.") from None
    return key


def task_of_maps(paths: Sequence[Path]) -> Task | None:
    """The task of some label maps; None for masks of one class; an error for anything else.

    The files are judged together, because a map with only hard exudates looks like a 0/1 mask.
    """
    contents = {path: mask_content(path) for path in paths}
    example: dict[str, Path] = {}
    for path, content in contents.items():
        if content.kind == "unnamed classes" and not content.task:
            raise InputError(
                f"'{path}' has several values or colours, "
                f"and nothing says which class each is. {_ADVICE}"
            )
        if content.kind != "either":
            kind = f"a label map of {content.task}" if content.task else "a mask of one class"
            example[kind] = path
    if len(example) > 1:
        raise InputError(
            ", but ".join(f"'{path}' is {kind}" for kind, path in example.items())
            + ". Move them to folders such as 'masks/lesions/' and 'masks/vessels/'."
        )
    task = next((content.task for content in contents.values() if content.task), None)
    if task is None:
        return None
    # Programs that shrink PNG files number each file's colours anew.
    numbers: dict[Label, int] = {}
    for path, content in contents.items():
        if any(numbers.setdefault(colour, n) != n for n, colour in content.palette.items()):
            raise InputError(f"'{path}' numbers its colours unlike the other masks. {_ADVICE}")
    return TASKS[task]


def _label(entry: object) -> Label:
    if isinstance(entry, str):
        red, green, blue, *_ = ImageColor.getrgb(entry)
        return red, green, blue
    if type(entry) is int and 0 <= entry <= 255:
        return entry
    raise ValueError(f'{entry!r} is neither a number up to 255 nor a colour such as "#ff0000"')
