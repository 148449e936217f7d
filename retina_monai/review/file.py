"""``review.json``: the entries of all photographs, by their ``file`` in the tables."""

import json
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from retina_monai.atomic import write_bytes
from retina_monai.errors import InputError
from retina_monai.review.entry import Entry

FORMAT = "retina-monai review 1"
LARGEST_REVIEW = 100 * 10**6

type Review = dict[str, Entry]


def parse_review(content: bytes) -> Review:
    try:
        parsed = json.loads(content, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON ({error})") from None
    match parsed:
        case {"format": str(name), "photographs": dict(entries)} if name == FORMAT:
            review = {}
            for file, entry in entries.items():
                try:
                    review[file] = Entry.parse(entry)
                except InputError as error:
                    raise InputError(f"in the entry of {file!r}, {error}") from None
            return review
    raise InputError("it is not a review that the report saved")


def read_review(path: Path) -> Review:
    try:
        if not path.is_file() or path.stat().st_size > LARGEST_REVIEW:
            raise InputError(f"it is not a file of at most {LARGEST_REVIEW // 10**6} MB")
        return parse_review(path.read_bytes())
    except InputError as error:
        raise InputError(f"Cannot use the review {str(path)!r}: {error}.") from None


def write_review(path: Path, review: Mapping[str, Entry]) -> None:
    """An entry a line, so that two files can be compared."""
    lines = (f"\n  {json.dumps(name)}: {json.dumps(vars(review[name]))}" for name in sorted(review))
    write_bytes(
        path, f'{{"format": "{FORMAT}", "photographs": {{{",".join(lines)}\n}}}}\n'.encode()
    )


class ReviewFile:
    """A review that a server and a run may both change. ``lock`` is a path for their turns."""

    def __init__(self, path: Path, lock: Path) -> None:
        self.path, self._lock = path, lock

    def read(self) -> Review:
        return read_review(self.path) if self.path.exists() else {}

    def merge(self, entries: Mapping[str, Entry]) -> Review:
        """Add entries. Return those that lost to a later one for the same photograph."""
        with FileLock(self._lock):
            review, lost = self.read(), {}
            for name, entry in entries.items():
                old = review.setdefault(name, entry)
                if old != entry:
                    lost[name], review[name] = sorted([old, entry], key=lambda each: each.time)
            write_review(self.path, review)
        return lost

    def move(self, names: list[str], target: Path) -> None:
        """Move some entries to another file."""
        with FileLock(self._lock):
            review = self.read()
            ReviewFile(target, self._lock.with_suffix(".other")).merge(
                {n: review.pop(n) for n in names}
            )
            write_review(self.path, review)


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(unique := dict(pairs)) < len(pairs):
        raise ValueError("an object has one name twice")
    return unique
