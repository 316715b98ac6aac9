"""Giving nodes back, through the exit hooks that Python, `multiprocessing` and mod_wsgi offer."""

from __future__ import annotations

import atexit
import multiprocessing
import os
import sys
import time
import weakref
from collections.abc import Iterable
from typing import Protocol

from . import _core, _events
from ._errors import Error

# A release is one round trip; this finds its end soon, and costs little if the store hangs.
_SECONDS_BETWEEN_LOOKS = 0.001
# After multiprocessing's own finalizers, of which the last has -100.
_EXIT_PRIORITY = -1000


class Releasable(Protocol):
    """What this module needs of a generator."""

    _slot: _core._Slot

    def _after_release(self) -> None: ...


_started: set[weakref.ref[Releasable]] = set()
_hooked_worker: int | None = None
has_ended = False


def watch(generator: Releasable) -> None:
    global _hooked_worker
    _started.add(weakref.ref(generator, _started.discard))
    if has_ended and sys.platform == "win32":
        _core.close_after_python(generator._slot)
    # A forked worker of multiprocessing skips the `atexit` functions of its parent.
    if multiprocessing.parent_process() and _hooked_worker != os.getpid():
        from multiprocessing.util import Finalize  # A worker has loaded it already.

        _hooked_worker = os.getpid()
        Finalize(None, _release_all, exitpriority=_EXIT_PRIORITY)


def release(generators: Iterable[Releasable]) -> None:
    """All release at once, so a store that hangs is waited for only once."""
    for generator, closing in [(each, _core.begin_close(each._slot)) for each in generators]:
        try:
            while not _core.has_closed(closing):
                time.sleep(_SECONDS_BETWEEN_LOOKS)
        except Error as error:
            # The IDs that were made are unique either way.
            _events.logger.warning("the node stays taken until its lease runs out: %s", error)
        generator._after_release()


def _release_all() -> None:
    release(generator for reference in _started.copy() if (generator := reference()))


@atexit.register
def _end() -> None:
    """A later call for an ID leases a node again, which the crate gives back."""
    global has_ended
    has_ended = True
    try:
        _release_all()
    finally:
        _events.end_threads()


# Apache may kill a process before its `atexit` functions run, since ending a sub-interpreter can hang.
if subscribe := getattr(sys.modules.get("mod_wsgi"), "subscribe_shutdown", None):
    subscribe(lambda *_, **__: _release_all())
