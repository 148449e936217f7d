"""Contrast enhancements. Each takes an RGB uint8 picture and the mask of its field."""

import cv2
import numpy as np

#: What lies outside the field after enhancement; it becomes zero at the network's input.
NEUTRAL = 128


def clahe(pixels: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """RTNet's enhancement: CLAHE on the lightness of Lab, clip limit 2 on an 8x8 grid."""
    lab = cv2.cvtColor(unchanged(pixels, inside), cv2.COLOR_RGB2LAB)
    lab[..., 0] = cv2.createCLAHE(clipLimit=2.0, tileGridSize=(8, 8)).apply(lab[..., 0])
    return cv2.cvtColor(lab, cv2.COLOR_LAB2RGB)


def flatten(pixels: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Contrast against the neighbourhood: ``128 + 160 (log(I + e) - log(local mean + e))``.

    Exposure, white balance and uneven lighting multiply ``I``, so they cancel. The mean is
    Gaussian, over a twenty-fifth of the field, and ``e`` keeps the noise of dark channels down.
    """
    mask = inside.view(np.uint8)
    floor = 1.0 + 0.15 * float(np.mean(cv2.mean(pixels, mask)[:3]))
    gain = 160.0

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


def unchanged(pixels: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The picture as it is, on a black surround."""
    return cv2.copyTo(pixels, inside.view(np.uint8))


ENHANCEMENTS = {"clahe": clahe, "flatten": flatten, "none": unchanged}
