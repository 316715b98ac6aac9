"""The model field."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django.db import models

import nivis

from . import _adoption, _saving

if TYPE_CHECKING:
    from django.db.backends.base.base import BaseDatabaseWrapper

    _BigAutoField = models.BigAutoField[int | str, int]
else:
    _BigAutoField = models.BigAutoField

# These count on from the largest key in the table, which gives the ID that nivis makes next.
# PostgreSQL's sequence goes on from its own last value, far below the IDs.
_VENDORS_THAT_COUNT_FROM_IDS = ("mysql", "sqlite")
# Version 1 is the column of a BigAutoField. Version 2 has no counter on the databases above.
_COLUMN_VERSION = 2


class IdField(_BigAutoField):
    """A primary key that gets a Snowflake ID when its object is first saved.

    On MySQL and SQLite the column has no counter, so an insert without a key fails. With no store
    set, the store is the default database. `column_version` is for migrations, which Django writes.
    """

    def __init__(self, *arguments: Any, column_version: int = 1, **keywords: Any) -> None:  # noqa: ANN401
        self.column_version = column_version
        self.makes_ids = True
        super().__init__(*arguments, **keywords)

    def deconstruct(self) -> tuple[str, str, Sequence[Any], dict[str, Any]]:
        name, path, arguments, keywords = super().deconstruct()
        if self.column_version != 1:
            keywords["column_version"] = self.column_version
        return name, path, arguments, keywords

    def contribute_to_class(
        self,
        cls: type[models.Model],
        name: str,
        *more: Any,  # noqa: ANN401
        **keywords: Any,  # noqa: ANN401
    ) -> None:
        super().contribute_to_class(cls, name, *more, **keywords)
        # Django gives the default field to its hidden many-to-many tables and to its record of
        # migrations too. No migration ever changes their keys, which count, and may have 32 bits.
        if cls._meta.auto_created or cls._meta.db_table == "django_migrations":
            self.makes_ids = False
        # A model in the module `__fake__` is a migration's, and has the version that it names.
        if self.makes_ids and cls.__module__ != "__fake__":
            self.column_version = _COLUMN_VERSION
        if self.makes_ids and not cls._meta.abstract:
            _saving.only_insert_new_keys(cls, self)

    def db_type(self, connection: BaseDatabaseWrapper) -> str | None:
        # In SQLite, a key of the type `integer` would count even without AUTOINCREMENT.
        return "bigint" if self._lacks_counter(connection) else super().db_type(connection)

    def db_type_suffix(self, connection: BaseDatabaseWrapper) -> str | None:
        return None if self._lacks_counter(connection) else super().db_type_suffix(connection)

    def get_pk_value_on_save(self, instance: models.Model) -> int | None:
        if not self.makes_ids or _adoption.leaves_key_to_database(instance):
            return None
        key = nivis.next_id()
        _saving.note_new_key(instance, key)
        return key

    def _lacks_counter(self, connection: BaseDatabaseWrapper) -> bool:
        return self.column_version != 1 and connection.vendor in _VENDORS_THAT_COUNT_FROM_IDS


# Migrations name the class by its module.
IdField.__module__ = "nivis.django"


def holds_an_id(field: object) -> bool:
    while isinstance(field, models.ForeignKey):
        field = field.target_field
    return isinstance(field, IdField) and field.makes_ids
