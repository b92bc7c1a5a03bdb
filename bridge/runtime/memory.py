"""Tunes the interpreter for a long-lived process that now and then holds a very large event."""

import ctypes
import gc
import platform

# The numbers of mallopt(3).
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
MIB = 1024 * 1024


def tune_memory() -> None:
    """Call it before the fork."""
    # The collector would otherwise touch, and so copy, every page that the children share with us.
    gc.freeze()
    # Parsed JSON has no cycles. At the default of 700, most of the time for a large event goes to looking for them,
    # and no other thread runs meanwhile.
    gc.set_threshold(50_000)
    if platform.libc_ver()[0] == "glibc":
        # Left to itself, glibc learns to keep blocks of up to 32 MiB, and keeps them once for each thread's arena.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_ARENA_MAX, 2)
        # Enough that an ordinary batch reuses the memory of the one before.
        libc.mallopt(M_MMAP_THRESHOLD, 16 * MIB)
        libc.mallopt(M_TRIM_THRESHOLD, 32 * MIB)
