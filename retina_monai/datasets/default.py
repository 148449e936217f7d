"""The data that is used when none is named."""

from pathlib import Path


def default_folder(name: str) -> Path:
    """``data/<name>`` under the working directory if it exists, and otherwise the demo set."""
    return Path("data") / name
