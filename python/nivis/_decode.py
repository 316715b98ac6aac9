"""From IDs to times, and from times to IDs."""

from __future__ import annotations

from array import array
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import TYPE_CHECKING, SupportsIndex

from . import _buffers, _core
from ._default import generator
from ._errors import ConfigError

if TYPE_CHECKING:
    from typing_extensions import Buffer

# Decoding this many takes about a millisecond. Other threads and signals get their turn after it.
_MOST_AT_ONCE = 1 << 16
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_MICROSECOND = timedelta(microseconds=1)


@dataclass(frozen=True)
class Parts:
    """What an ID says. `datacenter` and `worker` are None if the layout has no such field."""

    time: datetime
    """The start of the ID's tick, in UTC."""
    node: int
    sequence: int
    datacenter: int | None
    worker: int | None


def decode(id: SupportsIndex, *, layout: str | None = None) -> Parts:
    """Takes an ID apart. The default layout is the process-wide one. It needs no store."""
    micros, node, sequence, datacenter, worker = _core.decode(id, _or_default(layout))
    return Parts(_EPOCH + micros * _MICROSECOND, node, sequence, datacenter, worker)


def decode_times(ids: Buffer, *, layout: str | None = None) -> array[int]:
    """The time of each ID in an int64 array, as microseconds since 1970 in UTC.

    `numpy.frombuffer(times, "datetime64[us]")` reads the result without a copy.
    """
    view, layout, times = _buffers.integers(ids), _or_default(layout), array("q")
    # At least once, so that a wrong layout is always refused.
    for start in range(0, len(view) or 1, _MOST_AT_ONCE):
        times.frombytes(_core.decode_times(view[start : start + _MOST_AT_ONCE].tobytes(), layout))
    return times


def id_range(start: datetime, end: datetime, *, layout: str | None = None) -> tuple[int, int]:
    """The first and last ID from `start` until just before `end`, as for SQL's BETWEEN.

    If there is none, the first is greater than the last.
    """
    return _core.id_range(_micros("start", start), _micros("end", end), _or_default(layout))


def _or_default(layout: str | None) -> str:
    return generator.layout if layout is None else layout


def _micros(name: str, time: datetime) -> int:
    if not isinstance(time, datetime):
        raise TypeError(f"{name} must be a datetime, not {type(time).__name__}")
    if time.utcoffset() is None:
        raise ConfigError(f"{name} has no time zone; give it one, such as tzinfo=timezone.utc")
    return (time - _EPOCH) // _MICROSECOND
