"""Whether this process is a worker, which may have siblings with the same settings."""

import multiprocessing
import os
import sys
from pathlib import Path

_IMPORTED_IN = os.getpid()
_LINUX_FORKED_WITHOUT_EXEC = 0x40


def is_child() -> bool:
    return os.getpid() != _IMPORTED_IN or _is_of_multiprocessing() or _was_forked_before_import()


def _is_of_multiprocessing() -> bool:
    # A spawned worker has no parent yet while it imports the main module.
    importing = getattr(multiprocessing.current_process(), "_inheriting", False)
    return importing or multiprocessing.parent_process() is not None


def _was_forked_before_import() -> bool:
    if sys.platform != "linux":
        return False
    try:
        after_name = Path("/proc/self/stat").read_bytes().rpartition(b")")[2]
    except OSError:
        return False
    return bool(int(after_name.split()[6]) & _LINUX_FORKED_WITHOUT_EXEC)
