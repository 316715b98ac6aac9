"""Going from the database's counter to IDs while replicas run: `NIVIS_DJANGO_START`.

On MySQL and SQLite, a counter that has seen an ID gives the one that nivis makes next. So no replica
may leave a key to the counter once another has inserted an ID, and all change at the same time.
"""

from __future__ import annotations

import contextlib
import os
import threading
import time
from typing import TYPE_CHECKING

from django.utils.dateparse import parse_datetime

from nivis import ConfigError

if TYPE_CHECKING:
    from django.db.models import Model

# New objects wait this long after the start, so that inserts without a key can end first. It also
# covers the difference between the replicas' clocks.
_SECONDS_OF_PAUSE = 2


def _read_start() -> float | None:
    if not (text := os.environ.get("NIVIS_DJANGO_START", "").strip()):
        return None
    with contextlib.suppress(ValueError):
        if (start := parse_datetime(text)) and start.tzinfo:
            return start.timestamp()
    raise ConfigError(
        f"NIVIS_DJANGO_START is {text!r}; give a time with its zone, such as 2027-03-01T04:00:00Z"
    )


_start = _read_start()
_thread = threading.local()


def leaves_key_to_database(instance: Model) -> bool:
    """Just after the start, it waits before it says no."""
    global _start
    if (start := _start) is None:
        return False
    since_start = time.time() - start
    # `bulk_create` asks for all its keys before it inserts, and a batch must not have both kinds.
    earlier = getattr(_thread, "latest", None)
    is_in_batch = earlier and earlier.adding and since_start < _SECONDS_OF_PAUSE / 2
    if since_start < 0 or is_in_batch:
        _thread.latest = instance._state
        return True
    time.sleep(max(0, _SECONDS_OF_PAUSE - since_start))
    # A clock rollback must not bring the counter back.
    _start = None
    return False
