"""A system check: REST framework must not write an ID as a JSON number."""

import sys
from collections.abc import Iterator
from typing import Any

from django.core import checks

from ._field import holds_an_id
from ._reports import number_message, subclasses

_HINT = (
    "Derive the serializer from nivis.rest_framework.ModelSerializer, or put "
    "nivis.rest_framework.StringIds first among its bases. For a SlugRelatedField, use a "
    "PrimaryKeyRelatedField."
)


def check_serializers() -> list[checks.CheckMessage]:
    if not (serializers := sys.modules.get("rest_framework.serializers")):
        return []
    errors: list[checks.CheckMessage] = []
    for cls in dict.fromkeys(subclasses(serializers.Serializer)):
        # Those that `depth` makes are checked as parts of their owner.
        if cls.__name__ != "NestedSerializer" and (names := _numbers_of_class(cls)):
            errors.append(number_message(cls, names, _HINT))
    return errors


def _numbers_of_class(cls: Any) -> list[str]:  # noqa: ANN401
    from rest_framework.serializers import Serializer

    def without_its_init() -> object:
        serializer = object.__new__(cls)
        serializer._args, serializer._kwargs = (), {}
        Serializer.__init__(serializer)
        return serializer

    # A serializer may need arguments or a request, and is free to fail without them.
    for make in (cls, without_its_init):
        try:
            return list(_numbers(make()))
        except Exception:
            continue
    meta, ours = getattr(cls, "Meta", None), sys.modules.get("nivis.rest_framework")
    is_whole = hasattr(meta, "model") and (hasattr(meta, "fields") or hasattr(meta, "exclude"))
    if not meta or not is_whole or (ours and issubclass(cls, ours.StringIds)):
        return []
    return [field.name for field in meta.model._meta.fields if holds_an_id(field)]


def _numbers(serializer: Any) -> Iterator[str]:  # noqa: ANN401
    from ._id_fields import writes_an_id_as_a_number

    model = getattr(getattr(serializer, "Meta", None), "model", None)
    for name, field in serializer.fields.items():
        inner = getattr(field, "child", field)
        if type(inner).__name__ == "NestedSerializer":
            yield from (f"{name}.{it}" for it in _numbers(inner))
        elif writes_an_id_as_a_number(model, name, field):
            yield name
