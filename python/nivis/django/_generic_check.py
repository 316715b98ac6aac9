"""A system check: the `object_id` of a generic relation must have room for an ID."""

from typing import Any

from django.apps import apps
from django.core import checks
from django.core.exceptions import FieldDoesNotExist
from django.db import models

from ._field import holds_an_id

_HINT = "Make it a PositiveBigIntegerField."
_HINT_FOR_TAGGIT = (
    "Give the TaggableManager a through model that derives from taggit's "
    "CommonGenericTaggedItemBase and TaggedItemBase, with object_id = models.BigIntegerField()."
)


def check_generic_relations() -> list[checks.CheckMessage]:
    if not apps.is_installed("django.contrib.contenttypes"):
        return []
    from django.contrib.contenttypes.fields import GenericForeignKey, GenericRelation

    fields = [field for model in apps.get_models() for field in model._meta.private_fields]
    # The models that each `object_id` is known to hold keys of. django-taggit declares them too.
    targets: dict[Any, list[type[models.Model]]] = {}
    for field in fields:
        if isinstance(field, GenericForeignKey):
            targets.setdefault(_field(field.model, field.fk_field), [])
        elif isinstance(field, GenericRelation):
            column = _field(field.related_model, field.object_id_field_name)
            targets.setdefault(column, []).append(field.model)
    messages: list[checks.CheckMessage] = []
    for column, known in targets.items():
        if not _is_narrow(column):
            continue
        is_taggit = any(it.__module__ == "taggit.models" for it in column.model.__mro__)
        if names := sorted({it._meta.label for it in known if holds_an_id(it._meta.pk)}):
            message = f"This field is too small for the keys of {', '.join(names)}, which are IDs."
            hint = _HINT_FOR_TAGGIT if is_taggit else _HINT
            messages.append(checks.Error(message, hint=hint, obj=column, id="nivis.E003"))
        elif not known and not is_taggit:
            message = "This field is too small for an ID, and its generic key may point to one."
            messages.append(checks.Warning(message, hint=_HINT, obj=column, id="nivis.W003"))
    return messages


def _field(model: Any, name: str) -> object:  # noqa: ANN401
    """Django's own checks report a model or a field that does not exist."""
    try:
        return None if isinstance(model, str) else model._meta.get_field(name)
    except FieldDoesNotExist:
        return None


def _is_narrow(field: object) -> bool:
    return isinstance(field, models.IntegerField) and "Big" not in field.get_internal_type()
