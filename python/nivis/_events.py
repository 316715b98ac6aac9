"""From the crate's events to `logging`."""

from __future__ import annotations

import contextlib
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator

from . import _core

logger = logging.getLogger("nivis")

_SECONDS_BETWEEN_LOOKS = 0.5
# The thread ends at once, unless a handler of the program's hangs.
_SECONDS_TO_END = 1


class Log:
    """The events of one lease."""

    def __init__(self, queue: _core._Queue) -> None:
        self._queue = queue
        self._process = os.getpid()
        self._ended = threading.Event()

    def flush(self) -> None:
        for level, message, fields in _core.take_events(self._queue):
            text = " ".join(f"{name}={value}" for name, value in fields)
            logger.log(level, "%s: %s", message, text, extra={"nivis": dict(fields)})

    def follow(self, is_needed: Callable[[], bool]) -> None:
        """Logs from a thread, since a lease also has events while no ID is asked for."""

        def run() -> None:
            try:
                while not self._ended.wait(_SECONDS_BETWEEN_LOOKS) and is_needed():
                    self.flush()
                self.flush()
            finally:
                _threads.pop(self, None)

        thread = _threads[self] = threading.Thread(target=run, name="nivis-log", daemon=True)
        try:
            with signals_blocked():
                thread.start()
        except RuntimeError:
            # No thread starts while the interpreter ends, and IDs do not depend on this one.
            _threads.pop(self, None)


_threads: dict[Log, threading.Thread] = {}


def may_have_threads() -> bool:
    """Before 3.13, Python refuses to run code in a sub-interpreter that has a second thread, and
    aborts the process when it ends one. These servers manage their sub-interpreters themselves."""
    is_served = "mod_wsgi" in sys.modules or "uwsgi" in sys.modules
    return sys.version_info >= (3, 13) or is_served or _core.is_main_interpreter()


def end_threads() -> None:
    """A sub-interpreter that ends while it has a thread aborts the process."""
    for log, thread in _threads.copy().items():
        if log._process == os.getpid() and thread.is_alive():
            log._ended.set()
            thread.join(_SECONDS_TO_END)


@contextlib.contextmanager
def signals_blocked() -> Iterator[None]:
    """A thread that starts meanwhile takes none of the program's signals."""
    if sys.platform == "win32":
        yield
        return
    faults = {signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGSEGV, signal.SIGSYS}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [])
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals() - faults)
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
