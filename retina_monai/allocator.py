"""Keep freed memory in the process."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def keep_freed_memory() -> None:
    """Stop glibc from returning each large array to the system, only to fault it in again.

    This holds for the whole process, so commands call it and the Python interface does not.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
        # Only the main arena can grow without mapping, so threads must share it.
        libc.mallopt(_M_ARENA_MAX, 1)
