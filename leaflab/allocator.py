"""A setting for leaflab's own processes. It is never applied to a program that imports leaflab."""

import ctypes
import gc
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_KEPT_BYTES, _LARGEST_REUSED_BYTES = 256 << 20, 32 << 20


def keep_freed_memory() -> None:
    """Reuse one picture's memory for the next. glibc would return it, and fetching it again costs a tenth."""
    gc.set_threshold(50_000)  # The default searches the libraries for cycles many times as they load.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
        mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED_BYTES)
