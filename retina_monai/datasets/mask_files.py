"""Masks and label maps, as public sets and drawing tools save them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from PIL import Image

from retina_monai.errors import InputError
from retina_monai.imaging.formats import open_image_file
from retina_monai.imaging.picture import open_picture, upright_picture
from retina_monai.imaging.volume import read_volume
from retina_monai.imaging.write import Colour
from retina_monai.tasks import TASKS, Task

#: What stands for a class in a label map: a grey value or palette index, or a colour.
Label = int | Colour

_BLACK = (0, 0, 0)
# Values below this count classes; from here up they are brightness.
_FAINT = 32
# With more shades than this, they are soft edges or JPEG noise rather than classes.
_MOST_CLASSES = 8


@dataclass(frozen=True)
class MaskContent:
    """What a file can be. A mask that is empty, or holds only 0 and 1, can be ``"either"``.

    Attributes:
        task: the one whose label map it is, or whose convention its colours follow.
        palette: the colour of each number, where the numbers are palette indices.
    """

    kind: Literal["one class", "label map", "either", "unnamed classes"]
    task: str | None = None
    palette: dict[int, Colour] = field(default_factory=dict)


def read_mask(path: str | Path) -> np.ndarray:
    """A mask of one class, as bool (height, width): true where it is light or coloured."""
    drawing = _Drawing(path)
    if (content := drawing.content()).kind == "label map":
        raise InputError(
            f"'{path}' is a label map of {content.task}, but a mask of one class is needed."
        )
    return drawing.foreground()


def read_label_map(path: str | Path, key: Sequence[Label] | Task) -> np.ndarray:
    """A label map as uint8 (height, width): 0 for background and ``i + 1`` for ``key[i]``.

    If the key is a task, the file must have the numbers or the colours of that task's label map.
    """
    drawing = _Drawing(path)
    if isinstance(task := key, Task):
        if _has_colours_of(task, drawing.colours, drawing.is_indexed):
            key = task.colours
        elif (converted := task.read_colours(drawing.rgb())) is not None:
            return converted
        elif drawing.has_numbers_of(task):
            key = list(task.values.values())
        else:
            values = ", ".join(f"{value} {name}" for name, value in task.values.items())
            raise InputError(
                f"'{path}' is not a label map of {task.name} ({values}): "
                f"it holds {drawing.describe()}."
            )
    assert not isinstance(key, Task)
    labels = np.zeros(drawing.pixels.shape[:2], np.uint8)
    known = drawing.where(0 if isinstance(key[0], int) else _BLACK)
    for value, label in enumerate(key, start=1):
        labels[drawing.where(label)] = value
    if not (known | (labels > 0)).all():
        expected = ", ".join(map(_name, key))
        raise InputError(f"'{path}' holds {drawing.describe()}, but the classes are {expected}.")
    return labels


def mask_content(path: str | Path) -> MaskContent:
    """Decode a mask to see whether it shows one class or several."""
    return _Drawing(path).content()


def label_map_tasks() -> list[Task]:
    """The tasks whose files hold several classes."""
    return [task for task in TASKS.values() if len(task.categories) > 1]


class _Drawing:
    """A decoded mask, on black where it was transparent.

    Attributes:
        pixels: grey values or palette indices (height, width), or colours (height, width, 3).
        colours: the colour of each value that occurs; for RGB, empty if there are over 256.
    """

    def __init__(self, path: str | Path) -> None:
        with open_image_file(path) as (file, kind):
            if kind == "dicom":
                raise InputError("masks cannot be DICOM files")
            if kind == "picture":
                image = upright_picture(open_picture(file))
            else:
                image = _from_numbers(read_volume(file, kind))
            lossy = image.format == "JPEG"
            self.pixels, self.colours = _values_and_colours(_on_black(image))
            if lossy and 0 < self.pixels.max() < _FAINT:
                raise InputError("JPEG does not keep values as small as 0 and 1: save masks as PNG")

    def foreground(self) -> np.ndarray:
        if self.pixels.ndim == 3:
            red, green, blue = cv2.split(self.pixels)
            level = cv2.max(cv2.max(red, green), blue)
        else:
            levels = [max(self.colours.get(value, _BLACK)) for value in range(256)]
            level = cv2.LUT(self.pixels, np.array(levels, np.uint8))
        low, high = int(level.min()), int(level.max())
        if low == high:  # an empty mask's background is not always quite black
            return level > 127
        return level > (low + high) // 2

    def where(self, label: Label) -> np.ndarray:
        if self.pixels.ndim == 3:
            colour = np.broadcast_to(label, 3).astype(np.uint8)
            return cv2.inRange(self.pixels, colour, colour) > 0
        if isinstance(label, int):
            return self.pixels == label
        return np.isin(self.pixels, [v for v, colour in self.colours.items() if colour == label])

    @property
    def is_indexed(self) -> bool:
        return self.pixels.ndim == 2

    def rgb(self) -> np.ndarray:
        if not self.is_indexed:
            return self.pixels
        palette = np.array([self.colours.get(value, _BLACK) for value in range(256)], np.uint8)
        return cv2.LUT(cv2.merge([self.pixels] * 3), palette[:, None])

    def has_numbers_of(self, task: Task) -> bool:
        return self.is_indexed and max(self.colours) <= len(task.categories)

    def content(self) -> MaskContent:
        if len(self.colours) == 1 and not self.foreground().any():
            return MaskContent("either")
        tasks = label_map_tasks()
        for task in tasks:
            if _has_colours_of(task, self.colours, self.is_indexed):
                return MaskContent("label map", task.name)
        for task in filter(self.has_numbers_of, tasks):
            palette = {value: colour for value, colour in self.colours.items() if value}
            if max(self.colours) > 1:
                return MaskContent("label map", task.name, palette)
            return MaskContent("either", None, palette)
        if not self._has_several_classes():
            return MaskContent("one class")
        conventional = (task.name for task in tasks if task.read_colours(self.rgb()) is not None)
        return MaskContent("unnamed classes", next(conventional, None))

    def describe(self) -> str:
        if not 0 < len(self.colours) <= _MOST_CLASSES:
            return "many shades, as after JPEG compression or smoothing"
        labels = self.colours if self.pixels.ndim == 2 else self.colours.values()
        return ", ".join(map(_name, labels))

    def _has_several_classes(self) -> bool:
        if 0 < len(self.colours) <= _MOST_CLASSES:
            return len(set(self.colours.values())) > 2
        drawn = self.rgb()[self.foreground()]
        if not drawn.size:
            return False
        # Soft edges change a colour's brightness, but not the balance of its channels.
        hues = drawn / drawn.max(axis=1, keepdims=True)
        return bool((np.abs(hues - np.median(hues, axis=0)).max(axis=1) > 0.7).mean() > 0.02)


def _has_colours_of(task: Task, colours: dict[int, Colour], is_indexed: bool) -> bool:
    drawn = {value: colour for value, colour in colours.items() if colour != _BLACK}
    if not drawn or not set(drawn.values()) <= set(task.colours):
        return False
    if any(set(colour) - {0, 255} for colour in drawn.values()):
        return True
    # Anybody might draw in white or pure red: those count only at the task's own palette indices.
    own = dict(enumerate(task.colours, start=1))
    return is_indexed and max(drawn) > 1 and drawn.items() <= own.items()


def _from_numbers(numbers: np.ndarray) -> Image.Image:
    """Class numbers stay as they are; fractions and 16-bit values are scaled to 255."""
    high = numbers.max()
    if high > 255 or (numbers % 1).any():
        numbers = np.rint(numbers * (255 / max(high, 1)))
    return Image.fromarray(np.ascontiguousarray(numbers.clip(0), np.uint8))


def _on_black(image: Image.Image) -> Image.Image:
    """The same picture in mode L, P or RGB."""
    if image.mode[0] in "IF":
        return _from_numbers(np.asarray(image))
    if not image.has_transparency_data:
        mode = {"1": "L", "L": "L", "P": "P"}.get(image.mode, "RGB")
        return image if image.mode == mode else image.convert(mode)
    drawing = image.convert("RGBA")
    flat = Image.alpha_composite(Image.new("RGBA", image.size, "black"), drawing).convert("RGB")
    opacity = drawing.getchannel("A")
    if flat.getbbox() is None and opacity.getextrema() == (0, 255):
        return opacity  # black ink on a clear layer
    if image.mode == "P":
        swatch = image.crop((0, 0, 256, 1))
        swatch.putdata(range(256))
        colours = np.asarray(swatch.convert("RGBA"))[0]
        image.putpalette((colours[:, :3] * (colours[:, 3:] > 0)).tobytes())
        return image
    return flat


def _values_and_colours(image: Image.Image) -> tuple[np.ndarray, dict[int, Colour]]:
    pixels = np.asarray(image)
    if image.mode == "RGB":
        table = np.array(sorted(colour for _, colour in image.getcolors(256) or []), np.uint8)
        values = list(range(len(table)))
    else:
        palette = image.getpalette() if image.mode == "P" else np.arange(256).repeat(3)
        table = np.resize(np.array(palette, np.uint8), (256, 3))
        values = np.flatnonzero(image.histogram()).tolist()
    colours: dict[int, Colour] = {value: tuple(table[value].tolist()) for value in values}
    # A grey picture means its grey values, whether it was saved as RGB or with a palette.
    grey = colours and all(r == g == b for r, g, b in colours.values())
    is_ours = any(_has_colours_of(task, colours, image.mode == "P") for task in label_map_tasks())
    if grey and image.mode != "L" and not is_ours:
        return np.asarray(image.convert("L")), {colour[0]: colour for colour in colours.values()}
    return pixels, colours


def _name(label: Label) -> str:
    return str(label) if isinstance(label, int) else f"#{bytes(label).hex()}"
