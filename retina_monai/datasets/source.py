"""The name under which a user's own folder is scored."""

from pathlib import Path

from retina_monai.datasets.demo import DEMO, demo_location

# Scores under these names stand beside a paper's, or are marked as a demo's.
_RESERVED = ("IDRiD", "IDRiD_graded", "DDR", "DRIVE", "STARE", "CHASE_DB1", "HRF", "HRF_AV", DEMO)


def own_source(folder: Path) -> str:
    """The folder's name, marked if it could be taken for a public set with its official split."""
    if folder.name in _RESERVED and folder.resolve() != demo_location().resolve():
        return f"{folder.name}_own"
    return folder.name
