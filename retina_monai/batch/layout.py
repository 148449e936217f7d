"""The names of what `segment` keeps in its output folder."""

import hashlib
import re
from pathlib import Path

RESULTS = "results.csv"
LESION_TABLE = "lesions.csv"
SET_ASIDE_TABLE = "set_aside.csv"
CAMERA = "camera_artefacts.json"
COLUMNS = "columns.csv"
RUN = "run.json"
REPORT = "report.html"
#: These describe a whole run, and are written when it ends.
SUMMARIES = (RESULTS, LESION_TABLE, SET_ASIDE_TABLE, COLUMNS, CAMERA, RUN, REPORT)

#: What `compare` adds.
COMPARISONS = CHANGES, VISITS, CHANGES_PAGE = "changes.csv", "visits.csv", "changes.html"

#: People's work, which no run replaces: what they did in the report, and masks that they edited.
REVIEW = "review.json"
CORRECTIONS = "corrections"

IMAGES = "images"
REPORT_FILES = "report_files"
STATE = ".retina-monai"
#: The networks' own masks, which no decision changes.
MODEL_MASKS = f"{STATE}/model_masks"
RESERVED = (*SUMMARIES, IMAGES, REPORT_FILES)

#: Where results go that would otherwise be lost, as a ``strftime`` pattern.
EARLIER = "earlier-%Y%m%d-%H%M%S"
_ANY_EARLIER = re.compile(r"earlier-\d{8}-\d{6}")


def key_of(name: str) -> str:
    """A short stand-in for a photograph's name that is safe in any path or address."""
    return hashlib.sha256(name.encode()).hexdigest()[:20]


def viewer_of(name: str) -> str:
    """The folder of the files that the report shows for a photograph."""
    return f"{REPORT_FILES}/{key_of(name)}"


def model_mask(name: str, file: str) -> str:
    return f"{MODEL_MASKS}/{name}/{file}.png"


def is_output(path: Path) -> bool:
    """Whether ``path`` is one of the files or folders that some run put at the top of its OUT."""
    if path.name not in (
        *RESERVED,
        STATE,
        REVIEW,
        CORRECTIONS,
        *COMPARISONS,
    ) and not _ANY_EARLIER.fullmatch(path.name):
        return False
    # A copy made with `cp OUT/*` lacks the hidden folder.
    signs = ([STATE], [RUN, RESULTS, REPORT])
    return any(all(path.with_name(name).exists() for name in sign) for sign in signs)
