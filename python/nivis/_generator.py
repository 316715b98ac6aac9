"""The generator: when it starts, how it waits, and when it stops."""

from __future__ import annotations

import atexit
import operator
import time
import weakref
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

from . import _core, _events, _exits
from ._children import is_child
from ._errors import ConfigError, Error
from ._settings import Keywords, as_texts

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

# As a list, this many take 4 GB.
_LARGEST_BATCH = 100_000_000


@dataclass(frozen=True, kw_only=True)
class Status:
    """A generator's state in this process. Its counts start when it leases its node."""

    ready: bool = False
    """Whether IDs can be made without asking the store. False before the first ID."""
    node: int | None = None
    node_count: int | None = None
    lease_remaining: timedelta | None = None
    """How long IDs can still be made if the store stays silent."""
    store_error: str | None = None
    """Why the latest contact with the store failed, or what needs attention there."""
    clock_offset: timedelta = timedelta(0)
    """How much of a clock rollback, or of an earlier run's lead, is still to be repaid."""
    skew: timedelta = timedelta(0)
    """The next ID's time minus the wall clock."""
    claims: int = 0
    lost_leases: int = 0
    lost_records: int = 0
    failed_renewals: int = 0
    clock_steps: int = 0
    full_tick_waits: int = 0


class Generator(_core.Slot):
    """Makes unique, increasing IDs, on any thread. The settings are those of `configure`.

    Each process that uses it leases its own node, at its first ID.
    """

    _process_wide = False
    _closed = False
    _opening: object = None

    def __init__(self, **settings: Unpack[Keywords]) -> None:
        self._in_use = _core.Settings(as_texts(settings))
        self._in_use.check()

    @property
    def layout(self) -> str:
        """The layout of its IDs, for `decode` and `id_range`."""
        return self._settings().layout

    def next_ids(self, count: int) -> list[int]:
        """`count` new IDs, in increasing order."""
        if not 0 <= operator.index(count) <= _LARGEST_BATCH:
            raise ConfigError(f"count must be from 0 to {_LARGEST_BATCH}")
        ids: list[int] = []
        waiting_since = None
        while len(ids) < count:
            waited = time.monotonic() - waiting_since if waiting_since else 0
            result = self._attempt(count - len(ids), waited)
            if isinstance(result, list):
                if len(result) == count and not waiting_since:
                    return result
                ids += result
                waiting_since = None
                _events.log_pending()
            elif result is None:
                self._start()
            else:
                waiting_since = waiting_since or time.monotonic()
                time.sleep(result)
        return ids

    async def next_id_async(self) -> int:
        """As `next_id`, but only the task waits, never the event loop."""
        started = time.monotonic()
        while not isinstance(result := self._attempt(1, time.monotonic() - started), list):
            import asyncio  # It takes longer to import than all the rest.

            await (asyncio.to_thread(self._start) if result is None else asyncio.sleep(result))
        return result[0]

    def status(self) -> Status:
        """The node, the lease and the clock at this moment. It calls no store, and leases nothing."""
        fields = self._status() or {}
        for name, value in fields.items():
            if isinstance(value, float):
                fields[name] = timedelta(seconds=value)
        return Status(**fields)

    def close(self) -> None:
        """Gives this process's node back. Later calls for IDs raise `Error`."""
        self._closed = True
        self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        import asyncio

        await asyncio.to_thread(self.close)

    def _settings(self) -> _core.Settings:
        return self._in_use

    def _next_id_slowly(self) -> int:
        return self.next_ids(1)[0]

    def _start(self) -> None:
        settings = self._in_use = self._settings()
        if settings.is_storeless and is_child():
            raise ConfigError(
                "a fixed node without a store cannot be used in a child process, since its parent "
                "and its siblings would make the same IDs; set store to a directory or a server"
            )
        if not self._closed and not settings.is_storeless:
            _exits.watch()
        if not self._closed and self._open(settings, self._process_wide):
            _started.add(this := weakref.ref(self, _started.discard))
            self._opening = opening = object()
            _events.log_while(lambda: (it := this()) is not None and it._is_open_since(opening))
        # Another thread may have closed it meanwhile.
        if self._closed:
            self._stop()
            raise Error("the generator is closed; make a new one")

    def _is_open_since(self, opening: object) -> bool:
        return self._opening is opening and self._is_open

    def _stop(self) -> None:
        try:
            self._release()
        except Error as error:
            # The IDs that were made are unique either way.
            _events.logger.warning("the node stays taken until its lease runs out: %s", error)
        _events.log_pending()


_started: set[weakref.ref[Generator]] = set()


@atexit.register
def _stop_all() -> None:
    """A later call, such as from another `atexit` function, leases a node again."""
    for reference in _started.copy():
        if generator := reference():
            generator._stop()
