"""Django's default database as the store."""

from __future__ import annotations

import atexit
import os
import secrets
import shutil
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.exceptions import ImproperlyConfigured
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import NO_DB_ALIAS

import nivis
from nivis import _core
from nivis._default import generator

from . import _urls

if TYPE_CHECKING:
    from django.db.backends.base.base import BaseDatabaseWrapper

# Only named here, so that forked test workers share it. The first lease creates it.
_FOLDER_FOR_TESTS = Path(tempfile.gettempdir(), f"nivis-{secrets.token_hex(8)}")
_NAMED_IN = os.getpid()
# How the URLs of SQL databases start.
_SQL_SCHEMES = ("postg", "mysql", "mariadb", "trilogy")

# The SQLite file that each of our directories is beside.
files_of_folders: dict[str, Path] = {}


def is_database(store: str) -> bool:
    return store.strip().lower().startswith(_SQL_SCHEMES)


def of_default_database() -> str:
    try:
        store = _store_of(connections[DEFAULT_DB_ALIAS])
        _core.check_given({"store": store})
    except (nivis.ConfigError, ImproperlyConfigured) as error:
        raise nivis.ConfigError(
            f"no store is set, and Django's default database cannot be the store: {error}. "
            "Set NIVIS_STORE, or call nivis.configure(store=...) in settings.py"
        ) from None
    return store


def _store_of(connection: Any) -> str:  # noqa: ANN401
    settings = connection.settings_dict
    match connection.vendor:
        case "postgresql":
            return _urls.of_postgresql(settings)
        case "mysql":
            return _urls.of_mysql(settings, is_pymysql=connection.Database.__name__ == "pymysql")
        case "sqlite" if is_testing():
            return str(_FOLDER_FOR_TESTS)
        case "sqlite" if connection.is_in_memory_db():
            return "local"
        case "sqlite":
            # All names of one file must lead to one directory.
            file = _urls.file_of_sqlite(settings).resolve()
            files_of_folders[folder := f"{file}.nivis"] = file
            return folder
    raise nivis.ConfigError("it is not PostgreSQL, MySQL or SQLite")


def is_testing() -> bool:
    """Whether `setup_test_environment` has run, as under `manage.py test` and pytest-django."""
    state = getattr(sys.modules.get("django.test.utils"), "_TestState", None)
    return hasattr(state, "saved_data")


def leave_test_database(connection: BaseDatabaseWrapper, **_: object) -> None:
    """Django opens this connection to create, copy or drop a test database. A lease in that
    database would be in the way, or could not be given back afterwards."""
    if connection.alias == NO_DB_ALIAS and "store" not in generator.chosen:
        nivis.close()


@atexit.register
def _remove_folder_for_tests() -> None:
    if os.getpid() == _NAMED_IN and _FOLDER_FOR_TESTS.exists():
        nivis.close()
        shutil.rmtree(_FOLDER_FOR_TESTS, ignore_errors=True)
