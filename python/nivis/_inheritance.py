"""Handing the process-wide settings to workers that are spawned, and so inherit no memory.

`multiprocessing` copies a dict, `_config`, from each process to its children, and pickles it when it
spawns one. Variables would not do: every other program that is started would get the store's
password, and a fork server keeps the variables that it was started with.
"""

import contextlib
import multiprocessing

from . import _settings
from ._default import close, generator
from ._errors import ConfigError


class _Settings:
    def __reduce__(self) -> tuple[object, ...]:
        """It runs when the worker starts, so the worker gets the settings of that moment."""
        settings = generator.given
        # The worker fails with the same cause, if it asks for an ID.
        with contextlib.suppress(ConfigError):
            settings = (
                generator.chosen if generator._is_open else _settings.with_variables(settings)
            )
        return _adopt, (settings,)


def _adopt(settings: dict[str, str]) -> _Settings:
    if not settings:
        return _Settings()
    # The worker has imported the main module, which may have made an ID.
    if generator._is_open and settings != generator.chosen:
        close()
    generator.given = settings
    return _Settings()


def hand_down() -> None:
    multiprocessing.current_process()._config["nivis"] = _Settings()  # type: ignore[attr-defined]
