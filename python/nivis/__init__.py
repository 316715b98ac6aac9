"""Snowflake IDs: 64-bit integers that sort by time and never repeat, also under fork.

Set NIVIS_STORE or call `configure(store=...)`, and then call `next_id()`.
"""

from . import _inheritance
from ._core import __version__ as __version__
from ._core import from_text, to_text
from ._decode import Parts, decode, decode_times, id_range
from ._default import close, configure, fill, next_id, next_id_async, next_ids, status
from ._errors import ConfigError, Error, InvalidIdError, UnavailableError
from ._generator import Generator
from ._keyring import Keyring
from ._status import Status

_inheritance.hand_down()

__all__ = [
    "ConfigError",
    "Error",
    "Generator",
    "InvalidIdError",
    "Keyring",
    "Parts",
    "Status",
    "UnavailableError",
    "close",
    "configure",
    "decode",
    "decode_times",
    "fill",
    "from_text",
    "id_range",
    "next_id",
    "next_id_async",
    "next_ids",
    "status",
    "to_text",
]
