"""For Django: `DEFAULT_AUTO_FIELD = "nivis.django.IdField"`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from django.core import checks
from django.db import models
from django.db.backends.signals import connection_created

import nivis
from nivis._default import generator

from . import _checks, _store

__all__ = ["IdField"]

if TYPE_CHECKING:
    _BigAutoField = models.BigAutoField[int | str, int]
else:
    _BigAutoField = models.BigAutoField


class IdField(_BigAutoField):
    """A primary key that gets a Snowflake ID when its object is first saved.

    The column is that of a `BigAutoField`. With no store set, the store is the default database.
    """

    def get_pk_value_on_save(self, instance: models.Model) -> int | None:
        # Django's own record of migrations takes the default field too. No migration ever changes
        # that table, so in an older project its key has 32 bits.
        if self.model._meta.db_table == "django_migrations":
            return None
        return nivis.next_id()


generator.find_store = _store.of_default_database
connection_created.connect(_store.leave_test_database)
checks.register(_checks.check_serializers)
