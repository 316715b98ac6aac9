"""For SQLModel: `id: nivis.pydantic.Id | None = id_field()`."""

from typing import Any

from sqlalchemy import BigInteger
from sqlmodel import Field

import nivis

__all__ = ["id_field"]


def id_field() -> Any:  # noqa: ANN401
    """A BIGINT primary key that gets a Snowflake ID when its row is inserted."""
    column = {"autoincrement": False, "default": nivis.next_id}
    return Field(default=None, primary_key=True, sa_type=BigInteger, sa_column_kwargs=column)
