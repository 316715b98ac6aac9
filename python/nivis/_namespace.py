"""Asking a store for its namespace's layout."""

from __future__ import annotations

import os
import time

from . import _core, _events
from ._errors import Error, UnavailableError

# A read is a few round trips.
_SECONDS_BETWEEN_LOOKS = 0.002
_SECONDS_UNTIL_RETRY = 1.0


class _Reading:
    def __init__(self, settings: dict[str, str]) -> None:
        self.question = (os.getpid(), settings)
        self.started = time.monotonic()
        with _events.signals_blocked():
            self.thread = _core.begin_layout_read(settings)

    def wait(self) -> str | None:
        while True:
            age = time.monotonic() - self.started
            try:
                if answer := _core.layout_answer(self.thread):
                    return answer[0]
            except UnavailableError as error:
                if error.retry_after is None or age >= _core.START_WAIT:
                    raise
            if age >= _core.SILENT_START_WAIT:
                message = "no layout is set, and the store has not yet said which one it has"
                raise UnavailableError(message, _SECONDS_UNTIL_RETRY)
            time.sleep(_SECONDS_BETWEEN_LOOKS)


# It goes on after a temporary error, so that later calls need not wait again.
_unfinished: _Reading | None = None


def read_layout(settings: dict[str, str]) -> str | None:
    """None if the namespace is new. It waits for the store as a first lease does."""
    global _unfinished
    reading = _unfinished
    if not reading or reading.question != (os.getpid(), settings):
        reading = _unfinished = _Reading(settings)
    try:
        layout = reading.wait()
    except Error as error:
        if getattr(error, "retry_after", None) is None:
            _unfinished = None
        raise
    _unfinished = None
    return layout
