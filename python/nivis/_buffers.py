"""Arrays of 64-bit integers, such as numpy's and those of `array`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing_extensions import Buffer

BYTES_OF_AN_ID = 8

_THIS_BYTE_ORDER = "@=" + ("<" if sys.byteorder == "little" else ">")
_WANTED = "give a numpy array of int64, a pandas column's to_numpy(), or an array.array('q')"


def integers(array: Buffer) -> memoryview:
    try:
        view = memoryview(array)
    except (TypeError, ValueError):
        raise TypeError(f"this {type(array).__name__} cannot hold IDs; {_WANTED}") from None
    code = view.format.lstrip(_THIS_BYTE_ORDER)
    if code in ("f", "d"):
        raise TypeError(f"an array of floats rounds IDs; {_WANTED}")
    if code not in ("q", "Q", "l", "L") or view.itemsize != BYTES_OF_AN_ID:
        raise TypeError(f"an array with items of format {view.format!r} cannot hold IDs; {_WANTED}")
    if view.ndim != 1:
        raise TypeError(f"the array has {view.ndim} dimensions; give one that has one")
    return view


def writable_bytes(array: Buffer) -> memoryview:
    view = integers(array)
    if view.readonly or not view.contiguous:
        raise TypeError("the array is read-only or has gaps between its items; give a new one")
    return view.cast("B") if len(view) else memoryview(bytearray())
