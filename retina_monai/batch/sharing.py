"""One run's report as a zip file, without what earlier runs left in its folder."""

import os
import zipfile
from pathlib import Path

from retina_monai.atomic import atomic
from retina_monai.batch import layout
from retina_monai.batch.measuring import measure_folder, open_finished
from retina_monai.errors import InputError


def share_report(out: Path, target: Path) -> int:
    """Write the page, the tables and the viewer's files, and return how many photographs."""
    if os.path.lexists(target):
        raise InputError(f"{str(target)!r} exists already: name another file.")
    measure_folder(out)  # The page then holds the review.
    folder, _ = open_finished(out)
    names = list(folder.load("inputs"))
    with folder.claimed(), atomic(target) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name in layout.SUMMARIES:
            archive.write(out / name, name, zipfile.ZIP_DEFLATED)
        for record in folder.records(names):
            for name in record.files:
                if name.startswith(f"{layout.REPORT_FILES}/"):
                    archive.write(out / name, name)
    return len(names)
