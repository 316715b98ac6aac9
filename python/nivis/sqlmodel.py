"""For SQLModel: `id: nivis.pydantic.Id | None = id_field()`."""

import contextlib
from typing import Any, get_args

from sqlalchemy import BigInteger, Column, Integer, Table, event
from sqlalchemy.exc import NoReferenceError
from sqlalchemy.orm import Mapper
from sqlmodel import Field, SQLModel

import nivis
from nivis.pydantic import _IdMark

__all__ = ["id_field"]

# In the `info` of a column that holds IDs.
_MARK = "holds_nivis_ids"


def id_field() -> Any:  # noqa: ANN401
    """A BIGINT primary key that gets a Snowflake ID when its row is inserted."""
    column = {"autoincrement": False, "default": nivis.next_id, "info": {_MARK: True}}
    return Field(default=None, primary_key=True, sa_type=BigInteger, sa_column_kwargs=column)


@event.listens_for(SQLModel, "instrument_class", propagate=True)
def _widen_columns_for_ids(mapper: Mapper[Any], model: type[SQLModel]) -> None:
    """SQLModel gives every `int` a column of 32 bits, and a type has no way to ask for more."""
    if not isinstance(table := mapper.local_table, Table):
        return
    for name, field in model.model_fields.items():
        if name in table.columns and _is_id(field.rebuild_annotation()):
            _widen(table.columns[name])
    # A foreign key may be declared before or after the table that it points to.
    for key in (key for it in table.metadata.tables.values() for key in it.foreign_keys):
        with contextlib.suppress(NoReferenceError):
            if key.column.info.get(_MARK):
                _widen(key.parent)


def _is_id(annotation: object) -> bool:
    return isinstance(annotation, _IdMark) or any(map(_is_id, get_args(annotation)))


def _widen(column: Column[Any]) -> None:
    column.info[_MARK] = True
    if type(column.type) is Integer:
        column.type = BigInteger()
