"""Keep labels true to what an augmented crop still shows."""

import cv2
import numpy as np

#: A lesion shows if its contrast is this many standard deviations of the retina around it.
VISIBLE = 3.0
#: Lesions of more pixels than this outlast any augmentation.
SMALL = 200


def drop_erased(lesions: np.ndarray, before: np.ndarray, after: np.ndarray) -> None:
    """Clear, in place, each small lesion that has lost much of its contrast and no longer shows."""
    if not lesions.any():
        return
    count, regions = cv2.connectedComponents(lesions.any(axis=0).view(np.uint8))
    marked = regions > 0
    ids = regions[marked].astype(np.intp)
    was, is_now = np.zeros((2, count), np.float32)
    np.maximum.at(was, ids, _contrast_to_noise(before)[marked])
    np.maximum.at(is_now, ids, _contrast_to_noise(after)[marked])
    erased = (is_now < np.minimum(VISIBLE, 0.7 * was)) & (np.bincount(ids, minlength=count) < SMALL)
    lesions[:, erased[regions]] = 0


def _contrast_to_noise(image: np.ndarray) -> np.ndarray:
    green = image[..., 1].astype(np.float32)
    contrast = np.abs(cv2.GaussianBlur(green, (0, 0), 1.5) - cv2.blur(green, (21, 21)))
    sample = contrast[::4, ::4]
    # The median of the retina alone, which vessels and lesions hardly move.
    return contrast / (1.48 * np.median(np.append(sample[sample > 1e-3], 1.0)))
