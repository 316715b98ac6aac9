"""A system check: django-ninja must not write an ID as a JSON number."""

import sys
from typing import Any

from django.apps import apps
from django.core import checks
from django.db import models

from ._field import holds_an_id
from ._reports import number_message, subclasses

_HINT = "Declare each in the schema with the type nivis.pydantic.Id, and a foreign key as NAME_id."


def check_schemas() -> list[checks.CheckMessage]:
    if not (ninja := sys.modules.get("ninja")):
        return []
    # ninja records the model of each schema that it has made from one.
    made = getattr(getattr(sys.modules.get("ninja.orm.factory"), "factory", None), "schemas", {})
    model_of = {schema: key[0] for key, schema in made.items()}
    # For each ModelSchema it also leaves a base behind, which nothing else uses.
    bases = {schema.__base__ for schema in model_of}
    in_any_model = {it.attname for model in apps.get_models() for it in _id_fields(model)}
    messages: list[checks.CheckMessage] = []
    for schema in dict.fromkeys(subclasses(ninja.Schema)):
        if schema.__module__.startswith("ninja.") and schema not in model_of:
            continue
        if model := next((model_of[it] for it in schema.__mro__ if it in model_of), None):
            names = {name for it in _id_fields(model) for name in (it.name, it.attname)}
        else:
            names = set() if schema in bases else in_any_model
        if found := [
            name for name in _numbers(schema) if name in names or (name == "pk" and names)
        ]:
            messages.append(number_message(schema, found, _HINT, is_certain=bool(model)))
    return messages


def _id_fields(model: type[models.Model]) -> list[Any]:
    lists = [it for it in model._meta.many_to_many if holds_an_id(it.related_model._meta.pk)]
    return [*filter(holds_an_id, model._meta.fields), *lists]


def _numbers(schema: Any) -> list[str]:  # noqa: ANN401
    """The fields that it writes as an integer, or as a list of them."""
    try:
        whole = schema.model_json_schema(by_alias=False, mode="serialization")
    except Exception:
        # ninja needs the same description for OpenAPI, and reports what is wrong with it.
        return []
    if name := whole.get("$ref"):
        whole = whole["$defs"][name.rpartition("/")[2]]
    return [name for name, it in whole.get("properties", {}).items() if _is_number(it)]


def _is_number(description: Any) -> bool:  # noqa: ANN401
    if not isinstance(description, dict):
        return False
    inner = [*description.get("anyOf", []), description.get("items")]
    return description.get("type") == "integer" or any(map(_is_number, inner))
