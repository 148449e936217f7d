"""Photographs with a grade and landmarks in ``labels.csv``, such as IDRiD's parts B and C."""

import csv
from pathlib import Path

from retina_monai.classes import LESIONS
from retina_monai.datasets.record import Record


def read_graded(folder: Path) -> list[Record]:
    if not (folder / "labels.csv").is_file():
        return []
    with (folder / "labels.csv").open(newline="", encoding="utf-8-sig") as file:
        return [
            Record(
                name=Path(row["image"]).stem,
                source="IDRiD_graded",
                split=row["split"],
                image=folder / "images" / row["image"],
                masks=dict.fromkeys(LESIONS) if int(row["dr_grade"]) == 0 else {},
                grade=int(row["dr_grade"]),
                oedema_risk=int(row["dme_risk"]),
                disc_centre=(float(row["disc_x"]), float(row["disc_y"])),
                fovea=(float(row["fovea_x"]), float(row["fovea_y"])),
            )
            for row in csv.DictReader(file)
        ]
