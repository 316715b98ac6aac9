"""For Django REST framework: IDs and foreign keys as strings, which JavaScript does not round."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from rest_framework import serializers

import nivis
import nivis.django
from nivis.django._id_fields import single, writes_an_id_as_a_number

__all__ = ["IdField", "ModelSerializer", "StringIds"]

_LARGEST_EXACT_NUMBER = 2**53 - 1
# What a field of any type takes.
_SHARED_ARGUMENTS = {
    *("allow_null", "default", "help_text", "initial", "label", "read_only", "required"),
    *("source", "style", "validators", "write_only"),
}

if TYPE_CHECKING:
    _Serializer = serializers.Serializer[Any]
    _ModelSerializer = serializers.ModelSerializer[Any]
    _Field = serializers.Field[int, object, str, Any]
else:
    # OpenAPI generators know a CharField as a string.
    _Serializer, _ModelSerializer, _Field = (
        object,
        serializers.ModelSerializer,
        serializers.CharField,
    )


class IdField(_Field):
    """An `int` in Python, and a string in JSON."""

    default_error_messages: ClassVar[dict[str, Any]] = {
        "invalid": "A valid ID is required.",
        "number": "Give the ID as a string: a number this large may have been rounded.",
    }

    def to_representation(self, value: int) -> str:
        return str(value)

    def to_internal_value(self, data: object) -> int:
        if type(data) is int and data > _LARGEST_EXACT_NUMBER:
            self.fail("number")
        if type(data) is not int and not isinstance(data, str):
            self.fail("invalid")
        try:
            return nivis.from_text(str(data), "decimal")
        except ValueError:
            self.fail("invalid")


# These two have no docstring, since OpenAPI generators would show it for every serializer.


# Makes a serializer write IDs and foreign keys as strings. Put it first among the bases.
class StringIds(_Serializer):
    def get_fields(self) -> dict[str, Any]:
        fields, model = super().get_fields(), getattr(getattr(self, "Meta", None), "model", None)
        for name, field in fields.items():
            if not writes_an_id_as_a_number(model, name, field):
                continue
            if isinstance(single(field), serializers.PrimaryKeyRelatedField):
                single(field).pk_field = IdField()
            elif not isinstance(single(field), serializers.RelatedField):
                arguments = vars(field)["_kwargs"] | {"read_only": field.read_only}
                shared = _SHARED_ARGUMENTS & arguments.keys()
                fields[name] = IdField(**{key: arguments[key] for key in shared})
        return fields

    def build_nested_field(self, *arguments: Any) -> tuple[type, dict[str, Any]]:  # noqa: ANN401
        """For the serializers that `depth` makes."""
        cls, keywords = super().build_nested_field(*arguments)  # type: ignore[misc]
        return type(cls.__name__, (StringIds, cls), {"__module__": cls.__module__}), keywords


class ModelSerializer(StringIds, _ModelSerializer):
    pass


# The table is REST framework's way to learn of a model field. It gives paths their type in OpenAPI.
serializers.ModelSerializer.serializer_field_mapping[nivis.django.IdField] = IdField
