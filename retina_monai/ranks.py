"""The processes that ``torchrun`` starts. Without it there is one, and torch is not imported."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, cast

# A quick rank waits for the slowest. One that dies closes its socket, which ends the wait.
_LONGEST_WAIT = timedelta(days=14)


@dataclass(frozen=True)
class Ranks:
    """This process's place among ``count`` of them."""

    rank: int = 0
    count: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share[T](self, items: Sequence[T]) -> Sequence[T]:
        return items[self.rank :: self.count]

    def follow_leader[T](self, value: T | None) -> T:
        """Return the leader's ``value`` on every rank."""
        return cast(T, self.gather(value)[0])

    def gather[T](self, value: T) -> list[T]:
        """Wait for every rank, and return their values, the leader's first."""
        if self.count == 1:
            return [value]
        import torch.distributed

        values: list[Any] = [None] * self.count
        try:
            torch.distributed.all_gather_object(values, value)
        except RuntimeError as error:
            raise ConnectionError("another process of this run has stopped") from error
        return values


@contextmanager
def joined_ranks(backend: str = "gloo", wait: timedelta | None = _LONGEST_WAIT) -> Iterator[Ranks]:
    """Join the processes that ``RANK`` and ``WORLD_SIZE`` speak of, if any.

    One waits for another as long as ``wait``; None is torch's default.
    """
    if int(os.environ.get("WORLD_SIZE", "1")) == 1 or "RANK" not in os.environ:
        yield Ranks()
        return
    import torch.distributed

    torch.distributed.init_process_group(backend, timeout=wait)
    try:
        yield Ranks(torch.distributed.get_rank(), torch.distributed.get_world_size())
    finally:
        torch.distributed.destroy_process_group()
