"""For SQLAlchemy: `id: Mapped[int] = id_column()`."""

from typing import Any

from sqlalchemy import BigInteger
from sqlalchemy.orm import MappedColumn, mapped_column

import nivis

__all__ = ["id_column"]


def id_column(*arguments: Any, **keywords: Any) -> MappedColumn[int]:  # noqa: ANN401
    """A BIGINT primary key that gets a Snowflake ID when its row is inserted.

    The arguments are those of `mapped_column`. In a `MappedAsDataclass`, pass `init=False`.
    """
    defaults: dict[str, Any] = {
        "type_": BigInteger,
        "primary_key": True,
        "autoincrement": False,
        "insert_default": nivis.next_id,
    }
    return mapped_column(*arguments, **defaults | keywords)
