"""A system check: REST framework must not write an ID as a JSON number."""

import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core import checks
from django.urls import get_resolver

_HINT = (
    "Derive the serializer from nivis.rest_framework.ModelSerializer, or put "
    "nivis.rest_framework.StringIds first among its bases. For a SlugRelatedField, use a "
    "PrimaryKeyRelatedField."
)


def check_serializers(**_: object) -> list[checks.CheckMessage]:
    # The URLs import the views, and those the serializers.
    if getattr(settings, "ROOT_URLCONF", None):
        get_resolver().url_patterns  # noqa: B018
    if not (serializers := sys.modules.get("rest_framework.serializers")):
        return []
    errors: list[checks.CheckMessage] = []
    for cls in dict.fromkeys(_subclasses(serializers.Serializer)):
        # Those that `depth` makes are checked as parts of their owner.
        if cls.__name__ != "NestedSerializer" and (names := _numbers_of_class(cls)):
            message = (
                f"JavaScript would change the IDs in {', '.join(names)}: they are JSON numbers."
            )
            number = "nivis.E002" if _is_installed(cls) else "nivis.E001"
            name = f"{cls.__module__}.{cls.__qualname__}"
            errors.append(checks.Error(message, hint=_HINT, obj=name, id=number))
    return errors


def _subclasses(cls: type) -> Iterator[type]:
    subclasses: list[type] = cls.__subclasses__()
    for subclass in subclasses:
        yield subclass
        yield from _subclasses(subclass)


def _is_installed(cls: type) -> bool:
    """Another package's serializer may be unused, so its error can be silenced alone."""
    file = getattr(sys.modules.get(cls.__module__), "__file__", None) or ""
    return Path(file).is_relative_to(sysconfig.get_path("purelib"))


def _numbers_of_class(cls: Any) -> list[str]:  # noqa: ANN401
    from rest_framework.serializers import Serializer

    from ._id_fields import holds_an_id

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
