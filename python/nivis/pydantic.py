"""For Pydantic and FastAPI: an ID that is an `int` in Python, and a string in JSON."""

import importlib
import inspect
import sys
from typing import Annotated, TypeAlias

from pydantic import (
    BeforeValidator,
    Field,
    GetCoreSchemaHandler,
    PlainSerializer,
    SerializationInfo,
    ValidationInfo,
    WithJsonSchema,
)
from pydantic_core import CoreSchema

import nivis

__all__ = ["Id"]

_LARGEST_EXACT_NUMBER = 2**53 - 1
# These frameworks parse JSON themselves, and give Pydantic the result in a function of this name.
_READERS_OF_REQUESTS = {
    "request_body_to_args": "fastapi.dependencies.utils",
    "resolve": "ninja.params.models",
}


def _read(value: object, info: ValidationInfo) -> object:
    if isinstance(value, str):
        return nivis.from_text(value, "decimal")
    is_large = isinstance(value, int) and value > _LARGEST_EXACT_NUMBER
    if is_large and (info.mode == "json" or _is_in_request()):
        raise ValueError("give the ID as a string: a number this large may have been rounded")
    return value


def _write(id: int, info: SerializationInfo) -> int | str:
    # django-ninja asks for Python's values, with this context, and writes the JSON itself.
    context = getattr(info, "context", None)  # From Pydantic 2.7.
    is_for_ninja = isinstance(context, dict) and "response_status" in context
    return str(id) if info.mode_is_json() or is_for_ninja else id


def _is_in_request() -> bool:
    """Only the call stack tells the numbers of a request from the program's own."""
    is_possible = any(module in sys.modules for module in _READERS_OF_REQUESTS.values())
    frame = inspect.currentframe() if is_possible else None
    while frame:
        module = _READERS_OF_REQUESTS.get(frame.f_code.co_name)
        if module and module == frame.f_globals.get("__name__"):
            return True
        frame = frame.f_back
    return False


class _IdMark:
    """`nivis.sqlmodel` finds the fields that hold IDs by this, so it is loaded with the first."""

    def __get_pydantic_core_schema__(self, cls: type, handler: GetCoreSchemaHandler) -> CoreSchema:
        if "sqlmodel" in sys.modules:
            importlib.import_module("nivis.sqlmodel")
        return handler(cls)


Id: TypeAlias = Annotated[
    int,
    Field(strict=True, ge=0, lt=2**63),
    BeforeValidator(_read),
    PlainSerializer(_write),
    WithJsonSchema({"type": "string", "pattern": "^[0-9]+$"}),
    _IdMark(),
]
