"""The process-wide generator."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from . import _core, _exits
from ._errors import ConfigError
from ._generator import Generator
from ._settings import Keywords, as_texts, with_variables
from ._status import Status

if TYPE_CHECKING:
    from typing_extensions import Buffer, Unpack


class _ProcessWide(Generator):
    def __init__(self) -> None:
        self.__setstate__({})
        # The arguments of `configure`; and those with the variables, as of the latest start.
        self.given: dict[str, str] = {}
        self.chosen: dict[str, str] = {}
        # A framework's store, for when none is chosen.
        self.find_store: Callable[[], str] | None = None

    @property
    def layout(self) -> str:
        # Until a node is leased, the program may still be setting its variables.
        return self._settings["layout"] if self._is_open else _core.layout_of(self.given)

    def _start(self) -> None:
        if not self._is_open:
            given = self.given
            _core.check_given(given)
            chosen = self.chosen = with_variables(given)
            found = (
                {"store": self.find_store()} if self.find_store and "store" not in chosen else {}
            )
            self._settings = chosen | found | {"layout": _core.layout_of(given)}
        super()._start()


generator = _ProcessWide()

if TYPE_CHECKING:

    def next_id() -> int:
        """A new ID. A process leases its node at its first call."""

else:
    next_id = _core.bind_next_id(generator._slot, generator._next_id_slowly, wants_shortcut=True)


def configure(**settings: Unpack[Keywords]) -> None:
    """Sets up the process-wide generator, in place of earlier calls. It contacts no store.

    store: Where nodes are leased: a server's URL (a str or SQLAlchemy's URL), an absolute path,
        "local" for this user on this machine, or "none" with a node that nothing else uses.
    namespace: Keeps these leases apart from others in the store. IDs are unique within one.
    layout: Which bits mean what: a preset such as "twitter" or "js-safe", or a list of fields.
    node: The one node (worker id) to use.
    nodes: The nodes to lease from, such as "32-1022" or range(32, 1023).
    datacenter: Fixes this part of the node.
    worker: Fixes this part of the node.
    node_count: Exactly how many nodes to hold: a power of two. By default, load decides.
    term: How far ahead a lease reaches: "30s", seconds or a timedelta.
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
