"""Where the bundles that come with the package are."""

from pathlib import Path

from retina_monai.tasks import TASKS

#: The bundle that does each task by default.
SHIPPED = {name: task.bundle for name, task in TASKS.items() if task.bundle}
BUNDLES = (*SHIPPED.values(), "pcat")


def bundle_folder(name_or_folder: str | Path) -> Path:
    """The folder of a shipped bundle, given its name as a string; anything else is a path."""
    if name_or_folder not in BUNDLES:
        return Path(name_or_folder)
    package = Path(__file__).resolve().parent
    # A wheel carries the bundles inside the package; a clone has them beside it.
    root = package if (package / "bundles").is_dir() else package.parent
    return root / "bundles" / name_or_folder
