"""The generator: when it starts, how it waits, and when it stops."""

from __future__ import annotations

import operator
import weakref
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from . import _buffers, _core, _events, _exits, _pauses
from ._children import is_child
from ._errors import ConfigError, Error
from ._settings import Keywords, as_texts, with_variables
from ._status import Status

if TYPE_CHECKING:
    from typing_extensions import Buffer, Self, Unpack

# As a list, this many take 4 GB.
_LARGEST_BATCH = 100_000_000


class Generator:
    """Makes unique, increasing IDs, on any thread. The settings are those of `configure`.

    Each process that uses it leases its own node, at its first ID. It is pickled as its settings,
    which include the store's password.
    """

    __module__ = "nivis"

    def __init__(self, **settings: Unpack[Keywords]) -> None:
        given = as_texts(settings)
        self.__setstate__(with_variables(given) | {"layout": _core.layout_of(given)})
        _core.check_complete(self._settings)

    @classmethod
    def _of(cls, settings: dict[str, str]) -> Self:
        """One with these settings alone, which include the layout. It reads no variable."""
        generator = cls.__new__(cls)
        generator.__setstate__(settings)
        return generator

    def __getstate__(self) -> dict[str, str]:
        if self._is_storeless:
            raise ConfigError(
                "a generator without a store cannot be pickled, since its copy in another process "
                "would make the same IDs; set store to a directory or a server"
            )
        return self._settings

    def __setstate__(self, settings: dict[str, str]) -> None:
        self._settings = settings
        self._slot = _core.new_slot()
        # The garbage collector may run on an event loop, so this does not wait for the store.
        weakref.finalize(self, _core.begin_close, self._slot).atexit = False
        self._ready_id = _core.bind_next_id(self._slot, int, is_process_wide=False)
        self._log: _events.Log | None = None
        self._closed = False

    @property
    def layout(self) -> str:
        """The layout of its IDs, for `decode` and `id_range`."""
        return self._settings["layout"]

    def next_id(self) -> int:
        """A new ID. A process leases its node at its first call."""
        return self._ready_id() or self._next_id_slowly()

    def next_ids(self, count: int) -> list[int]:
        """`count` new IDs, in increasing order."""
        if not 0 <= (count := operator.index(count)) <= _LARGEST_BATCH:
            raise ConfigError(f"count must be from 0 to {_LARGEST_BATCH}")
        ids: list[int] = self._some(count, packed=False) if count else []
        while len(ids) < count:
            ids += self._some(count - len(ids), packed=False)
        return ids

    def fill(self, array: Buffer) -> None:
        """Fills an int64 array with new IDs, in increasing order. After an error, use none."""
        rest = _buffers.writable_bytes(array)
        while rest:
            ids = self._some(len(rest) // _buffers.BYTES_OF_AN_ID, packed=True)
            rest[: len(ids)] = ids
            rest = rest[len(ids) :]

    async def next_id_async(self) -> int:
        """As `next_id`, but only the task waits, never the event loop."""
        while True:
            result = _core.attempt(self._slot, 1, False)
            if isinstance(result, list):
                return result[0]
            import asyncio  # It takes longer to import than all the rest.

            if isinstance(result, float):
                await asyncio.sleep(result)
            else:
                await asyncio.to_thread(self._start)

    def status(self) -> Status:
        """The node, the lease and the clock at this moment. It calls no store, and leases nothing."""
        fields = _core.status(self._slot)
        # Without a thread for them, only calls find events.
        if self._log and (self._is_storeless or not _events.may_have_threads()):
            self._log.flush()
        for name, value in fields.items():
            if isinstance(value, float):
                fields[name] = timedelta(seconds=value)
        return Status(**fields)

    def close(self) -> None:
        """Gives this process's node back. Later calls for IDs raise `Error`."""
        self._closed = True
        _exits.release([self])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        import asyncio

        await asyncio.to_thread(self.close)

    @property
    def _is_open(self) -> bool:
        return _core.is_open(self._slot)

    @property
    def _is_storeless(self) -> bool:
        return self._settings.get("store", "").strip() == "none"

    def _next_id_slowly(self) -> int:
        return self.next_ids(1)[0]

    def _some(self, count: int, *, packed: bool) -> Any:  # noqa: ANN401
        """Waits for 1 to `count` IDs: a list, or bytes if `packed`."""
        has_waited = False
        while True:
            result = _core.attempt(self._slot, count, packed)
            if result is None:
                _pauses.run(self._start)
            elif isinstance(result, float):
                has_waited = True
                _pauses.sleep(result)
            else:
                if has_waited and self._log:
                    self._log.flush()
                return result

    def _start(self) -> None:
        process = (is_child(), self._is_long_lived())
        if not self._closed and (queue := _core.open(self._slot, self._settings, *process)):
            _exits.watch(self)
            this, log = weakref.ref(self), _events.Log(queue)
            self._log = log
            if not _exits.has_ended and not self._is_storeless and _events.may_have_threads():
                log.follow(lambda: (it := this()) is not None and it._goes_on_with(log))
        # Another thread may have closed it meanwhile.
        if self._closed:
            self.close()
            raise Error("the generator is closed; make a new one")

    def _goes_on_with(self, log: _events.Log) -> bool:
        """The log's thread asks twice a second."""
        if self._log is log:
            self._look_after_lease()
        return self._log is log and self._is_open

    def _after_release(self) -> None:
        self._look_after_lease()
        if self._log:
            self._log.flush()

    def _is_long_lived(self) -> bool:
        """For a subclass. Any other child may live for one job, so its first lease is short."""
        return False

    def _look_after_lease(self) -> None:
        """For a subclass. It also runs after a release."""
