"""Which fields of a REST framework serializer hold an ID. Importing it registers nothing."""

from typing import Any

from django.core.exceptions import FieldDoesNotExist
from django.db import models
from rest_framework import serializers

from ._field import holds_an_id

# The fields that write a model's integer as it is.
_NUMBERS = (serializers.IntegerField, serializers.ReadOnlyField, serializers.ModelField)


def single(field: Any) -> Any:  # noqa: ANN401
    """The field of each item, if it is a list of relations."""
    return getattr(field, "child_relation", field)


def writes_an_id_as_a_number(model: type[models.Model] | None, name: str, field: Any) -> bool:  # noqa: ANN401
    source, item = _model_field(model, field.source or name), single(field)
    if isinstance(item, serializers.PrimaryKeyRelatedField):
        related = getattr(item.queryset, "model", None) or getattr(source, "related_model", None)
        is_plain = (
            type(item).to_representation is serializers.PrimaryKeyRelatedField.to_representation
        )
        return bool(is_plain and related and holds_an_id(related._meta.pk)) and (
            item.pk_field is None or _writes_a_number(item.pk_field)
        )
    if isinstance(item, serializers.SlugRelatedField):
        related = getattr(item.queryset, "model", None) or getattr(source, "related_model", None)
        return holds_an_id(_model_field(related, (item.slug_field or "").replace("__", ".")))
    # By the name `customer` a foreign key gives an object, and by `customer_id` its number.
    is_object = isinstance(source, models.ForeignKey) and (field.source or name).endswith(
        source.name
    )
    return holds_an_id(source) and not is_object and _writes_a_number(field)


def _writes_a_number(field: Any) -> bool:  # noqa: ANN401
    if isinstance(field, serializers.IntegerField):
        return not isinstance(field.to_representation(1), str)
    return type(field) in _NUMBERS


def _model_field(model: type[models.Model] | None, source: str) -> object:
    field: object = None
    for name in source.split("."):
        if model is None:
            return None
        accessors = {it.get_accessor_name(): it for it in model._meta.related_objects}
        try:
            field = (
                model._meta.pk
                if name == "pk"
                else accessors.get(name) or model._meta.get_field(name)
            )
        except FieldDoesNotExist:
            return None
        model = getattr(field, "related_model", None)
    return field
