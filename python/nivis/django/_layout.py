"""The layout of a project that sets none: its namespace's, or `web` if the namespace is new."""

from __future__ import annotations

import contextlib
from concurrent.futures import ThreadPoolExecutor

from django.apps import apps
from django.core.exceptions import ImproperlyConfigured, SynchronousOnlyOperation
from django.db import DEFAULT_DB_ALIAS, Error, connections, transaction

from nivis import UnavailableError, _namespace

from . import _store
from ._field import holds_an_id

_EXACT_BITS = 53

# By store and namespace. The first generator may yet give a new namespace another layout.
_stored: dict[tuple[str, str | None], str] = {}
_proposed: dict[tuple[str, str | None], str] = {}


def of_namespace(settings: dict[str, str], *, for_a_lease: bool) -> str:
    store = settings["store"].strip()
    place = (store, settings.get("namespace"))
    if store == "none":
        # Nothing records which layout the earlier IDs had.
        return "default"
    if layout := _stored.get(place) or (not for_a_lease and _proposed.get(place)):
        return layout
    # `local` has a namespace for each layout.
    if store != "local" and (stored := _namespace.read_layout(settings)):
        return _stored.setdefault(place, stored)
    if place not in _proposed:
        needs_default = "datacenter" in settings or "worker" in settings or _has_wide_keys()
        _proposed[place] = "default" if needs_default else "web"
    return _proposed[place]


def is_wide(layout: str) -> bool:
    """Whether JavaScript rounds its IDs. `layout` is a list of fields."""
    items = (item.split(":", 1) for item in layout.split(","))
    return sum(int(bits) for name, bits in items if name not in ("tick", "epoch")) > _EXACT_BITS


def _has_wide_keys() -> bool:
    """A database may have been copied without its store. New IDs must still sort after the old."""
    if _store.is_testing():
        return False
    try:
        return _find_wide_key()
    except SynchronousOnlyOperation:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(_find_wide_key).result()
    except ImproperlyConfigured:
        return False


def _find_wide_key() -> bool:
    """It uses this thread's connection, since another would wait for this one's locks."""
    connection = connections[DEFAULT_DB_ALIAS]
    was_closed, quoted = connection.connection is None, connection.ops.quote_name
    keys = [model._meta.pk for app in apps.all_models.values() for model in app.values()]
    try:
        tables = connection.introspection.table_names()
        for key in keys:
            if not holds_an_id(key) or (table := key.model._meta.db_table) not in tables:
                continue
            query = f"SELECT MAX({quoted(str(key.column))}) FROM {quoted(table)}"
            # A table may be closed to this user, or wait for a migration.
            with contextlib.suppress(Error), transaction.atomic(), connection.cursor() as cursor:
                cursor.execute(query)
                if isinstance(largest := cursor.fetchone()[0], int) and largest >> _EXACT_BITS > 0:
                    return True
    except Error as error:
        message = f"no layout is set, and the tables that would tell it cannot be read: {error}"
        raise UnavailableError(f"{message}; set NIVIS_LAYOUT") from None
    finally:
        if was_closed:
            connection.close()
    return False
