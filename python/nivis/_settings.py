"""From keyword arguments to the texts that the crate's `Config` reads and checks."""

import os
from collections.abc import Mapping
from datetime import timedelta
from typing import Protocol, TypedDict, runtime_checkable

from . import _core
from ._errors import ConfigError


@runtime_checkable
class DatabaseUrl(Protocol):
    """SQLAlchemy's `URL`."""

    def render_as_string(self, hide_password: bool = ...) -> str: ...


class Keywords(TypedDict, total=False):
    """None leaves a setting to its variable. A length of time is "30s", seconds or a timedelta."""

    store: str | os.PathLike[str] | DatabaseUrl | None
    namespace: str | None
    layout: str | None
    node: int | None
    nodes: str | range | None
    datacenter: int | None
    worker: int | None
    node_count: int | None
    term: str | float | timedelta | None
    timeout: str | float | timedelta | None
    holder: str | None


def as_texts(keywords: Mapping[str, object]) -> dict[str, str]:
    """Raises if one of them, or a variable for another, is wrong."""
    given = {key: _text(key, value) for key, value in keywords.items() if value is not None}
    if ":***@" in given.get("store", ""):
        raise ConfigError(
            "the store's password is ***, as str() of an SQLAlchemy URL writes it; "
            "give the URL object itself"
        )
    _core.check_given(given)
    return given


def with_variables(given: dict[str, str]) -> dict[str, str]:
    return _core.with_variables(given, list(Keywords.__annotations__))


def _text(key: str, value: object) -> str:
    match key, value:
        case _, str():
            return str.__str__(value)
        case "store", os.PathLike():
            # A relative path is refused, also that of a folder named "local" or "none".
            return os.path.join(os.curdir, os.fsdecode(value))
        case "store", DatabaseUrl():
            return value.render_as_string(hide_password=False)
        case "nodes", range(start=start, stop=stop, step=1):
            return f"{start}-{stop - 1}"
        case "term" | "timeout", timedelta() as length:
            return f"{length.total_seconds():f}s"
        case "term" | "timeout", int() | float() if not isinstance(value, bool):
            return f"{value:f}s"
        case _, int() if key != "store":
            return str(value)
    raise TypeError(f"{key} cannot be this {type(value).__name__}; give it as a str")
