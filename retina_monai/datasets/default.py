"""The data that is used when none is named."""

from pathlib import Path

from retina_monai.datasets.demo import demo_folder


def default_folder(name: str) -> Path:
    """``data/<name>`` under the working directory if it exists, and otherwise the demo set."""
    folder = Path("data") / name
    # A dangling link is a mistake to report, not a reason to train on the demo set.
    return folder if folder.exists() or folder.is_symlink() else demo_folder()
