"""Camera artefacts: dust and reflexes, known by their recurring at one place in different eyes.

Example:
    >>> found = [Detections.of(lesions, pixels, field) for ... in photographs]  # doctest: +SKIP
    >>> for detections, is_artefact in zip(found, find_artefacts(found)):  # doctest: +SKIP
    ...     cleaned = without(lesions, is_artefact)
"""

from retina_monai.artefacts.camera import CameraArtefacts
from retina_monai.artefacts.detections import Detections, without
from retina_monai.artefacts.recurrence import find_artefacts

__all__ = ["CameraArtefacts", "Detections", "find_artefacts", "without"]
