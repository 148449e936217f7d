"""Compare pairs of photographs into an output folder, which `segment` fills first."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from retina_monai.atomic import write_bytes
from retina_monai.batch import columns, layout
from retina_monai.batch.finishing import progress_bar
from retina_monai.batch.folder import OutputFolder
from retina_monai.batch.pool import default_threads, map_unordered
from retina_monai.batch.raw import load_evidence
from retina_monai.batch.record import Record, digest_of
from retina_monai.batch.revision import load_reported
from retina_monai.batch.run import segment_folders
from retina_monai.comparison.page import write_aligned, write_page
from retina_monai.comparison.pair import compare_findings, summary_columns
from retina_monai.comparison.registration import NotComparableError
from retina_monai.comparison.visits import Pair
from retina_monai.errors import InputError
from retina_monai.findings import Reported
from retina_monai.inference.segmenter import Segmenter
from retina_monai.ranks import Ranks
from retina_monai.review.file import Review
from retina_monai.tables import write_table
from retina_monai.tasks.columns import Column

_NAMES = ("participant", "eye", "earlier", "later")
_ABOUT = [
    Column(name, "", "") for name in (*_NAMES, "earlier_date", "later_date", "status", "message")
]
_RATES = [Column(name, "", "") for name in ("years", "ma_formed_per_year", "ma_lost_per_year")]
_CHANGES = [
    Column(name, "", "", 5)
    for name in (*_NAMES, "kind", "change", "x", "y", "earlier_area_px2", "later_area_px2")
]


def compare_pairs(
    pairs: Sequence[Pair],
    out: Path,
    make_segmenter: Callable[[], Segmenter],
    others: Sequence[Path] = (),
) -> list[dict[str, Any]] | None:
    """Return the rows of ``visits.csv``; under torchrun, only on rank 0.

    ``others`` are segmented too. They are in no pair, but help to find the camera's artefacts.
    """
    files = [*(file for pair in pairs for file in (pair.earlier, pair.later)), *others]
    if (summary := segment_folders(list(dict.fromkeys(files)), out, make_segmenter)) is None:
        return None
    print(summary)
    folder = OutputFolder(out)
    with folder.claimed():
        names = {Path(source).resolve(): name for name, source in folder.load("inputs").items()}
        review = folder.review.read()

        def name_of(file: Path) -> str:
            if file.resolve() not in names:
                raise InputError(f"{str(file)!r} is not a photograph, or is the output of a run.")
            return names[file.resolve()]

        named = [(name_of(pair.earlier), name_of(pair.later)) for pair in pairs]
        with progress_bar("Comparing", len(set(named)), Ranks()) as progress:
            keys = {}
            for two, key in map_unordered(
                lambda two: (two, _compare(folder, two, review)),
                list(set(named)),
                default_threads(),
            ):
                keys[two] = key
                progress.update()
        visits = [
            _row(pair, two, keys[two], _stored(folder, keys[two]))
            for pair, two in zip(pairs, named, strict=True)
        ]
        _write_tables(folder, visits)
    return visits


def _compare(folder: OutputFolder, names: tuple[str, str], review: Review) -> str:
    """Compare a pair unless that was done before, and return the key that it is stored under."""
    records = list(folder.records(names))
    key = hashlib.sha256(
        str([(r.name, r.recipe, r.stamp, r.decided) for r in records]).encode()
    ).hexdigest()[:20]
    viewer = folder.path / layout.REPORT_FILES / key
    if _path(folder, key).is_file() and (viewer.is_dir() or "crop" not in _stored(folder, key)):
        return key
    try:
        earlier, later = (_reported(folder, record, review) for record in records)
        comparison = compare_findings(earlier, later)
    except NotComparableError as error:
        stored: dict[str, Any] = {"status": "refused", "message": str(error), "changes": []}
    else:
        sources = [folder.path / layout.viewer_of(name) for name in names]
        crop = write_aligned(viewer, sources, (earlier.field, later.field), comparison.registration)
        doubts = [
            f"{which}: {r.row['message']}"
            for which, r in zip(("earlier", "later"), records, strict=True)
            if r.row["status"] != "ok"
        ]
        stored = {
            "status": "warning" if doubts else "ok",
            "message": "; ".join(doubts),
            "crop": crop,
        }
        stored |= comparison.summary | {"changes": comparison.changes}
    write_bytes(_path(folder, key), json.dumps(stored).encode())
    return key


def _reported(folder: OutputFolder, record: Record, review: Review) -> Reported:
    if record.row["status"] in ("failed", "unsuitable"):
        raise NotComparableError(
            f"{record.name!r} is {record.row['status']}: {record.row['message']}"
        )
    reported, _ = load_reported(folder, record, review.get(record.name))
    return replace(
        reported,
        findings=replace(reported.findings, evidence=load_evidence(folder.path, record.name)),
    )


def _row(pair: Pair, names: tuple[str, str], key: str, stored: dict[str, Any]) -> dict[str, Any]:
    row: dict[str, Any] = {name: value and str(value) for name, value in vars(pair).items()}
    row |= stored | {"earlier": names[0], "later": names[1], "key": key}
    if pair.earlier_date and pair.later_date:
        years = row["years"] = (pair.later_date - pair.earlier_date).days / 365.25
        if row.get("ma_new") is not None:
            row |= {
                "ma_formed_per_year": row["ma_new"] / years,
                "ma_lost_per_year": row["ma_resolved"] / years,
            }
    return row


def _write_tables(folder: OutputFolder, visits: list[dict[str, Any]]) -> None:
    """Earlier tables are kept unless the new ones hold all of their pairs."""
    described = [*_ABOUT, *_RATES, *summary_columns()]
    changes = (visit | change for visit in visits for change in visit["changes"])
    listed = [[visit["key"], *(visit[column.name] for column in _ABOUT)] for visit in visits]
    before = folder.load("comparison")
    is_repeated = {*map(tuple, before.get("pairs", []))} <= {*map(tuple, listed)}
    for name in layout.COMPARISONS:
        if not is_repeated or digest_of(folder.path / name) != before.get(name):
            folder.set_aside(name)
    write_table(
        folder.path / layout.VISITS, [c.name for c in described], columns.rounded(described, visits)
    )
    write_table(
        folder.path / layout.CHANGES, [c.name for c in _CHANGES], columns.rounded(_CHANGES, changes)
    )
    write_page(folder.path / layout.CHANGES_PAGE, visits, layout.REPORT_FILES)
    folder.save(
        "comparison",
        {"pairs": listed} | {name: digest_of(folder.path / name) for name in layout.COMPARISONS},
    )


def _path(folder: OutputFolder, key: str) -> Path:
    return folder.path / layout.STATE / "pairs" / f"{key}.json"


def _stored(folder: OutputFolder, key: str) -> dict[str, Any]:
    return json.loads(_path(folder, key).read_bytes())
