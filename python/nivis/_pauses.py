"""Waiting in a plain call, without stopping an event loop that the call runs on."""

import sys
import time
from collections.abc import Awaitable, Callable


def sleep(seconds: float) -> None:
    if wait := _await_of_sqlalchemy():
        wait(sys.modules["asyncio"].sleep(seconds))
    else:
        time.sleep(seconds)


def run(work: Callable[[], None]) -> None:
    """Calls a function that may block."""
    if wait := _await_of_sqlalchemy():
        wait(sys.modules["asyncio"].to_thread(work))
    else:
        work()


def _await_of_sqlalchemy() -> Callable[[Awaitable[object]], object] | None:
    """An async session runs a column's default in a greenlet, which can give way to the loop."""
    bridge = sys.modules.get("sqlalchemy.util.concurrency")
    in_greenlet = getattr(bridge, "in_greenlet", None)
    if in_greenlet and "greenlet" in sys.modules and in_greenlet():
        return getattr(bridge, "await_", None) or getattr(bridge, "await_only", None)
    return None
