"""Keeps glibc from handing each freed tensor back to the kernel."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from malloc.h


def reuse_freed_memory() -> None:
    """Every update frees and allocates the same tensors; by default each is page-faulted anew."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, -1)
