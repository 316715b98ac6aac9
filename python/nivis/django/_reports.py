"""What the checks of serializers and of schemas share."""

import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from django.core import checks


def subclasses(cls: type) -> Iterator[type]:
    children: list[type] = cls.__subclasses__()
    for child in children:
        yield child
        yield from subclasses(child)


def number_message(
    cls: type, names: list[str], hint: str, *, is_certain: bool = True
) -> checks.CheckMessage:
    """It is not certain if only their names say that the fields hold IDs."""
    message = f"JavaScript would change the IDs in {', '.join(names)}: they are JSON numbers."
    name = f"{cls.__module__}.{cls.__qualname__}"
    if not is_certain:
        return checks.Warning(message, hint=hint, obj=name, id="nivis.W001")
    number = "nivis.E002" if _is_installed(cls) else "nivis.E001"
    return checks.Error(message, hint=hint, obj=name, id=number)


def _is_installed(cls: type) -> bool:
    """Another package's serializer may be unused, so its error can be silenced alone."""
    file = getattr(sys.modules.get(cls.__module__), "__file__", None) or ""
    return Path(file).is_relative_to(sysconfig.get_path("purelib"))
