"""The process-wide generator."""

from __future__ import annotations

import contextlib
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from . import _core, _exits
from ._errors import ConfigError
from ._generator import Generator
from ._settings import Keywords, as_texts, with_variables
from ._status import Status

if TYPE_CHECKING:
    from typing_extensions import Buffer, Unpack


class Framework(ABC):
    """What a framework adds to the process-wide generator."""

    @abstractmethod
    def find_store(self) -> str:
        """The store, if none is chosen."""

    @abstractmethod
    def find_layout(self, settings: dict[str, str], *, for_a_lease: bool) -> str:
        """The layout, if none is chosen. It may wait for the store."""

    @abstractmethod
    def is_long_lived(self) -> bool:
        """Whether this process is known to do more than one job."""

    @abstractmethod
    def before_lease(self, settings: dict[str, str]) -> None: ...

    @abstractmethod
    def look_after_lease(self, settings: dict[str, str]) -> None:
        """It runs twice a second while there is a lease, and after its release."""


class _ProcessWide(Generator):
    def __init__(self) -> None:
        self.__setstate__({})
        # The arguments of `configure`; and those with the variables, as of the latest start.
        self.given: dict[str, str] = {}
        self.chosen: dict[str, str] = {}
        self.framework: Framework | None = None

    @property
    def layout(self) -> str:
        if self._is_open:
            return self._settings["layout"]
        # Until a node is leased, the program may still be setting its variables.
        if self.framework and "layout" not in with_variables(self.given):
            # Without a store there is no namespace to follow.
            with contextlib.suppress(ConfigError):
                return self.with_layout(self.with_store(), for_a_lease=False)["layout"]
        return _core.layout_of(self.given)

    def with_store(self) -> dict[str, str]:
        """The present settings and variables, and the framework's store if they name none."""
        _core.check_given(given := self.given)
        settings = with_variables(given)
        if self.framework and "store" not in settings:
            settings["store"] = self.framework.find_store()
        return settings

    def with_layout(self, settings: dict[str, str], *, for_a_lease: bool) -> dict[str, str]:
        if self.framework and "layout" not in settings:
            found = self.framework.find_layout(settings, for_a_lease=for_a_lease)
            settings = settings | {"layout": found}
        return settings | {"layout": _core.layout_of(settings)}

    def _start(self) -> None:
        if not self._is_open:
            chosen = with_variables(self.given)
            settings = self.with_layout(self.with_store(), for_a_lease=True)
            if self.framework:
                self.framework.before_lease(settings)
            # Another thread may have leased while this one waited for the layout.
            if not self._is_open:
                self.chosen, self._settings = chosen, settings
        super()._start()

    def _is_long_lived(self) -> bool:
        return bool(self.framework and self.framework.is_long_lived())

    def _look_after_lease(self) -> None:
        if self.framework and "store" in self._settings:
            self.framework.look_after_lease(self._settings)


generator = _ProcessWide()

if TYPE_CHECKING:

    def next_id() -> int:
        """A new ID. A process leases its node at its first call."""

else:
    next_id = _core.bind_next_id(generator._slot, generator._next_id_slowly, is_process_wide=True)


def configure(**settings: Unpack[Keywords]) -> None:
    """Sets up the process-wide generator, in place of earlier calls. It contacts no store.

    store: Where nodes are leased: a server's URL (a str or SQLAlchemy's URL), an absolute path,
        "local" for this user on this machine, or "none" with a node that nothing else uses.
    namespace: Keeps these leases apart from others in the store. IDs are unique within one.
    layout: Which bits mean what: a preset such as "web" or "twitter", or a list of fields.
    node: The one node (worker id) to use.
    nodes: The nodes to lease from, such as "32-1022" or range(32, 1023).
    datacenter: Fixes this part of the node.
    worker: Fixes this part of the node.
    node_count: Exactly how many nodes to hold: a power of two. By default, load decides.
    term: How far ahead a lease reaches: "30s", seconds or a timedelta. The default is 60 s on a
        server, and 10 s in a directory.
    timeout: The time limit of one call to the store, in the same forms.
    holder: This process's label in the store. The default is "host:pid".

    A setting that is not given comes from its variable, such as NIVIS_STORE for `store`.
    Workers of multiprocessing that start later get the same settings.
    """
    given = as_texts(settings)
    if (
        generator._is_open
        and given != generator.given
        and with_variables(given) != generator.chosen
    ):
        raise ConfigError(
            "this process has made IDs with other settings; call nivis.configure() before the "
            "first ID, or call nivis.close() first"
        )
    generator.given = given


def next_ids(count: int) -> list[int]:
    """`count` new IDs, in increasing order."""
    return generator.next_ids(count)


def fill(array: Buffer) -> None:
    """Fills an int64 array with new IDs, in increasing order. After an error, use none."""
    generator.fill(array)


async def next_id_async() -> int:
    """As `next_id`, but only the task waits, never the event loop."""
    return await generator.next_id_async()


def status() -> Status:
    """The node, the lease and the clock at this moment. It calls no store, and leases nothing."""
    return generator.status()


def close() -> None:
    """Gives this process's node back now. A later call for an ID leases one again."""
    _exits.release([generator])
