"""Contrast enhancements. Each takes an RGB uint8 picture and the mask of its field."""

import cv2
import numpy as np

#: What lies outside the field after enhancement; it becomes zero at the network's input.
NEUTRAL = 128
#: The levels that :func:`flatten` gives to one unit of log contrast.
CONTRAST_GAIN = 160.0
#: How much darker than the retina the large vessels usually are after :func:`flatten`, in levels.
USUAL_VESSEL_CONTRAST = 26.0
#: :func:`standardise` changes the contrast by a factor in this range.
CONTRAST_LIMITS = (1 / 3, 2.0)


def clahe(pixels: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """RTNet's enhancement: CLAHE on the lightness of Lab, clip limit 2 on an 8x8 grid."""
    lab = cv2.cvtColor(unchanged(pixels, inside), cv2.COLOR_RGB2LAB)
    lab[..., 0] = cv2.createCLAHE(clipLimit=2.0, tileGridSize=(8, 8)).apply(lab[..., 0])
    return cv2.cvtColor(lab, cv2.COLOR_LAB2RGB)


def flatten(pixels: np.ndarray, inside: np.ndarray, gain: float = CONTRAST_GAIN) -> np.ndarray:
    """Contrast against the neighbourhood: ``128 + 160 (log(I + e) - log(local mean + e))``.

    Exposure, white balance and uneven lighting multiply ``I``, so they cancel. The mean is
    Gaussian, over a twenty-fifth of the field, and ``e`` keeps the noise of dark channels down.
    """
    mask = inside.view(np.uint8)
    floor = noise_floor(float(np.mean(cv2.mean(pixels, mask)[:3])))

    # The mean is smooth, so a coarse grid gives it at a fraction of the cost.
    height, width = inside.shape
    coarse_size = (max(1, width // 8), max(1, height // 8))
    sigma = max(coarse_size) / 25

    def smooth(array: np.ndarray) -> np.ndarray:
        coarse = cv2.resize(array, coarse_size, interpolation=cv2.INTER_AREA).astype(np.float32)
        return cv2.GaussianBlur(coarse, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT)

    mean = smooth(unchanged(pixels, inside)) / (smooth(mask * 255)[..., None] / 255 + 1e-6)
    background = cv2.resize(gain * np.log(mean + floor) - NEUTRAL, (width, height))
    logarithm = (gain * np.log(np.arange(256) + floor)).astype(np.float32)
    return cv2.subtract(cv2.LUT(pixels, logarithm), background, dtype=cv2.CV_8U)


def standardise(pixels: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """:func:`flatten`, with a gain that brings the vessels' contrast towards its usual value.

    Tone curves and haze make one camera's contrast ten times another's, for lesions and vessels
    alike. Vessels also differ between eyes, so only two thirds of the difference is removed.
    """
    scale = 320 / max(inside.shape)
    size = [max(1, round(scale * side)) for side in inside.shape[::-1]]
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    field = cv2.resize(inside.view(np.uint8) * 255, size, interpolation=cv2.INTER_AREA) == 255
    green = flatten(small, field)[..., 1].copy()
    interior = cv2.erode(field.view(np.uint8), np.ones((15, 15), np.uint8)).view(bool)
    dips = cv2.subtract(cv2.medianBlur(green, 11), green)[interior]
    if not dips.size:
        return flatten(pixels, inside)
    # A mean of the deepest, since a percentile of whole levels would move in steps.
    deepest = np.sort(dips, kind="stable")[int(0.95 * dips.size) : int(0.99 * dips.size) + 1]
    factor = (USUAL_VESSEL_CONTRAST / max(deepest.mean(), 1)) ** (2 / 3)
    return flatten(pixels, inside, CONTRAST_GAIN * float(np.clip(factor, *CONTRAST_LIMITS)))


def noise_floor(brightness: float) -> float:
    """The ``e`` of :func:`flatten`, for a field of this mean level."""
    return 1.0 + 0.15 * brightness


def surround(image: np.ndarray) -> np.ndarray:
    """True outside the field of a preprocessed image; retina is neutral only in specks."""
    neutral = cv2.inRange(image, np.full(3, NEUTRAL), np.full(3, NEUTRAL))
    return cv2.morphologyEx(neutral, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)) > 0


def unchanged(pixels: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The picture as it is, on a black surround."""
    return cv2.copyTo(pixels, inside.view(np.uint8))


ENHANCEMENTS = {"clahe": clahe, "flatten": flatten, "standardise": standardise, "none": unchanged}
