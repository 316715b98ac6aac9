"""For Pydantic and FastAPI: an ID that is an `int` in Python, and a string in JSON."""

from typing import Annotated, TypeAlias

from pydantic import BeforeValidator, Field, PlainSerializer, ValidationInfo, WithJsonSchema

import nivis

__all__ = ["Id"]

_LARGEST_EXACT_NUMBER = 2**53 - 1


def _read(value: object, info: ValidationInfo) -> object:
    if isinstance(value, str):
        return nivis.from_text(value, "decimal")
    if info.mode == "json" and isinstance(value, int) and value > _LARGEST_EXACT_NUMBER:
        raise ValueError("give the ID as a string: a number this large may have been rounded")
    return value


Id: TypeAlias = Annotated[
    int,
    Field(strict=True, ge=0, lt=2**63),
    BeforeValidator(_read),
    PlainSerializer(str, return_type=str, when_used="json"),
    WithJsonSchema({"type": "string", "pattern": "^[0-9]+$"}),
]
