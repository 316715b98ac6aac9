"""For strawberry-django's `id: auto`."""

import importlib
from importlib import metadata

from django.db import models

from ._field import IdField

# From this version on, it knows a field by its base classes.
_FIRST_THAT_NEEDS_NOTHING = (0, 97)


def register_field() -> None:
    """Earlier versions know only the classes in their tables."""
    try:
        version = metadata.version("strawberry-graphql-django")
    except metadata.PackageNotFoundError:
        return
    if tuple(int(it) for it in version.split(".")[:2] if it.isdigit()) < _FIRST_THAT_NEEDS_NOTHING:
        types = importlib.import_module("strawberry_django.fields.types")
        for table in (types.field_type_map, types.relay_field_type_map):
            table.setdefault(IdField, table[models.BigAutoField])
