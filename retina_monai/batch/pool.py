"""Threads, so that reading, measuring and writing overlap the networks."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, as_completed, wait

# Each thread holds a photograph and its masks. The networks have threads of their own.
_MOST_THREADS = 8


def default_threads() -> int:
    """A thread for each of this process's cores, and one to wait for the disk."""
    share = (os.process_cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    return min(max(share, 1) + 1, _MOST_THREADS)


def map_unordered[T, R](
    function: Callable[[T], R], items: Iterable[T], threads: int
) -> Iterator[R]:
    """Yield results as they come, with at most ``threads`` items under way.

    Nothing is queued, so memory is flat, and an error or Ctrl-C waits only for those few.
    """
    with ThreadPoolExecutor(threads) as pool:
        running: set[Future[R]] = set()
        for item in items:
            if len(running) == threads:
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in finished)
            running.add(pool.submit(function, item))
        yield from (future.result() for future in as_completed(running))
