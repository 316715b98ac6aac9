"""When a worker takes its node from a database, and when it gives it back.

**It leases before it holds a connection.** A claim needs a connection of its own. Behind a pooler,
workers that hold all of them while they wait for their first ID would wait for each other. For the
same reason a web worker's first lease has the whole term: its renewals queue behind the requests.

**It gives its node back when it is idle,** since renewals would keep a database awake.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import nivis
from nivis import _core
from nivis._default import generator

from . import _store

if TYPE_CHECKING:
    from django.db.backends.base.base import BaseDatabaseWrapper

_METHODS_THAT_READ = ("GET", "HEAD", "OPTIONS", "TRACE")
# An error that comes sooner than this is the database's answer. A full pooler gives none.
_SECONDS_FOR_A_REFUSAL = 1
_SECONDS_BETWEEN_LOOKS = 0.002

_used_at = 0.0
# The process that has had a node.
_leased_in: int | None = None
# The process that has had a request.
_served_in: int | None = None
# After a failure, only calls for an ID wait for the store, until one of them has got a node.
_may_lease_early = True
_thread = threading.local()


def note_use() -> None:
    global _used_at
    _used_at = time.monotonic()


def serves_requests() -> bool:
    return _served_in == os.getpid()


def release_if_idle(settings: dict[str, str]) -> None:
    global _leased_in, _may_lease_early
    if not generator._is_open or not _store.is_database(settings["store"]):
        return
    if _core.has_leased(generator._slot):
        _leased_in, _may_lease_early = os.getpid(), True
    if _core.take_use(generator._slot):
        note_use()
    # Another holder could take a fixed node. And the next node would not know of a clock rollback.
    is_needed = "node" in settings or "worker" in settings or nivis.status().clock_offset
    if not is_needed and time.monotonic() - _used_at >= _core.term_of(settings):
        nivis.close()


def before_request(
    environ: Mapping[str, Any] | None = None, scope: Mapping[str, Any] | None = None, **_: object
) -> None:
    """A request that only reads may be a health check, which must not wake the database."""
    global _served_in
    _served_in = os.getpid()
    method = (environ or {}).get("REQUEST_METHOD") or (scope or {}).get("method")
    if method not in _METHODS_THAT_READ or _leased_in != os.getpid():
        _lease_early()


def watch_transactions(connection: BaseDatabaseWrapper, **_: object) -> None:
    """For tasks and for other requests. A pooler gives a transaction its connection at the first
    statement."""
    if connection.vendor != "sqlite" and _before_statement not in connection.execute_wrappers:
        # The application's own wrappers come and go at the end of the list.
        connection.execute_wrappers.insert(0, _before_statement)


def _before_statement(
    execute: Callable[..., object], sql: str, values: object, many: bool, context: dict[str, Any]
) -> object:
    if context["connection"].in_atomic_block:
        _lease_early()
    return execute(sql, values, many, context)


def _lease_early() -> None:
    """The work may need no ID, so a failure is left to the call that does."""
    global _may_lease_early
    note_use()
    if not _may_lease_early or _core.has_leased(generator._slot):
        return
    # A test may have no database, and Django's settings then still name the real one.
    if _store.is_testing() or getattr(_thread, "is_leasing", False):
        return
    _thread.is_leasing = True
    try:
        _may_lease_early = _store.is_database(generator.with_store()["store"]) and _lease()
    except nivis.Error:
        _may_lease_early = False
    finally:
        _thread.is_leasing = False


def _lease() -> bool:
    """A database that refuses is not waited for: it may be a replica, and the process only reads."""
    generator._start()
    end = time.monotonic() + _SECONDS_FOR_A_REFUSAL
    while not (status := nivis.status()).claims and time.monotonic() < end:
        if status.store_error:
            nivis.close()
            return False
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    nivis.next_id()
    return True
