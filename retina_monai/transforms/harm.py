"""The faults of real photographs, drawn at random on a good one."""

from collections.abc import Callable

import cv2
import numpy as np

type Fault = Callable[[np.ndarray, np.random.RandomState], np.ndarray]


def defocus(light: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    sigma = len(light) * _log_uniform(random, 0.0008, 0.009)
    if random.random() < 0.25:  # The eye moved.
        reach, angle = 1 + int(2 * sigma), random.uniform(0, np.pi)
        step = np.rint(reach * np.array([np.cos(angle), np.sin(angle)])).astype(int)
        line = np.zeros((2 * reach + 1,) * 2, np.float32)
        cv2.line(line, (reach - step).tolist(), (reach + step).tolist(), (1,))
        blurred = cv2.filter2D(light, -1, line / line.sum())
    else:
        blurred = cv2.GaussianBlur(light, (0, 0), sigma)
    return light + _region(light, random, whole=0.55) * (blurred - light)


def haze(light: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """A cataract or a flare scatters light over the retina."""
    veil = random.uniform(110, 280) * random.uniform([0.85, 0.65, 0.4], [1, 1, 1.05])
    depth = random.uniform(0.1, 0.95) * _region(light, random, whole=0.5)
    return light + depth * (veil.astype(np.float32) - light)


def shadow(light: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Of a small pupil, an eyelid or a weak flash."""
    return light * (1 - (1 - _log_uniform(random, 0.02, 0.6)) * _region(light, random, whole=0.25))


def overexposure(light: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    return light * (1 + _log_uniform(random, 0.3, 4) * _region(light, random, whole=0.5))


def streaks(light: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Eyelashes, far out of focus, which cast shadows or catch the flash."""
    size = 64
    marks, root = np.zeros((size, size), np.float32), random.uniform(0, 2 * np.pi)
    for angle in random.normal(root, 0.45, random.randint(2, 9)):
        reach = size * np.array([[0.6], [random.uniform(0, 0.35)]])
        ends = size / 2 + reach * [
            [np.cos(a), np.sin(a)] for a in (angle, random.normal(angle, 0.3))
        ]
        cv2.polylines(marks, [ends.astype(np.int32)], False, (1,), random.randint(1, 4))
    soft = cv2.GaussianBlur(marks, (0, 0), random.uniform(0.5, 1.5))
    cover = cv2.resize(soft, light.shape[1::-1])[..., None] * random.uniform(0.3, 0.9)
    return light + cover * (random.choice([0, 220]) - light).astype(np.float32)


def sparkle(light: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Specks on a hand-held lens, or in the vitreous, that the flash lights up."""
    count = int(_log_uniform(random, 60, 1500))
    rows, columns = (random.randint(side, size=count) for side in light.shape[:2])
    specks = np.zeros(light.shape[:2], np.float32)
    specks[rows, columns] = (
        random.uniform(0.2, 1, count) * _region(light, random, 0.3)[rows, columns, 0]
    )
    sigma = random.uniform(0.6, 2.2)
    specks = cv2.GaussianBlur(specks, (0, 0), sigma) * sigma**2 * random.uniform(300, 1800)
    return light + specks[..., None] * random.uniform([0.9, 0.9, 0.6], 1).astype(np.float32)


def grain(light: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    noise = np.random.default_rng(random.randint(2**31)).standard_normal(light.shape, np.float32)
    return light + cv2.GaussianBlur(noise, (0, 0), 0.5) * _log_uniform(random, 1, 14)


def compression(light: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Saved small or at a low quality. A photograph has more pixels than the network sees."""
    scale = _log_uniform(random, 0.5, 2.2)
    saved = cv2.resize(cv2.convertScaleAbs(light.clip(0)), None, fx=scale, fy=scale)
    quality = [cv2.IMWRITE_JPEG_QUALITY, round(_log_uniform(random, 8, 70))]
    encoded = cv2.imencode(".jpg", cv2.cvtColor(saved, cv2.COLOR_RGB2BGR), quality)[1]
    saved = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
    return cv2.resize(saved, light.shape[1::-1], interpolation=cv2.INTER_AREA).astype(np.float32)


#: In the order in which light meets them, each with how often it occurs.
FAULTS: dict[Fault, float] = {
    defocus: 0.3,
    haze: 0.25,
    shadow: 0.25,
    streaks: 0.06,
    sparkle: 0.06,
    overexposure: 0.06,
    grain: 0.15,
    compression: 0.15,
}


def _region(light: np.ndarray, random: np.random.RandomState, whole: float) -> np.ndarray:
    """A smooth weight (height, width, 1): everywhere, or a patch, a side or the periphery."""
    if random.random() < whole:
        return np.ones((*light.shape[:2], 1), np.float32)
    y, x = np.mgrid[-0.5:0.5:32j, -0.5:0.5:32j]
    match random.choice(["patch", "side", "periphery"], p=[0.6, 0.25, 0.15]):
        case "patch":
            left, top = random.normal(0, 0.14, 2)
            depth = random.uniform(0.06, 0.32) - np.hypot(
                x - left, (y - top) * random.uniform(0.7, 1.4)
            )
        case "side":
            angle = random.uniform(0, 2 * np.pi)
            depth = x * np.cos(angle) + y * np.sin(angle) - random.uniform(-0.1, 0.35)
        case _:
            depth = np.hypot(x, y) - random.uniform(0.25, 0.45)
    depth += cv2.resize(random.normal(0, 0.03, (5, 5)), (32, 32), interpolation=cv2.INTER_CUBIC)
    weight = 0.5 + 0.5 * np.tanh(depth / random.uniform(0.02, 0.1))
    return cv2.resize(weight.astype(np.float32), light.shape[1::-1])[..., None]


def _log_uniform(random: np.random.RandomState, least: float, most: float) -> float:
    return float(np.exp(random.uniform(np.log(least), np.log(most))))
