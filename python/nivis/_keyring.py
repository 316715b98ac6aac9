"""Public numbers."""

from . import _core


class Keyring:
    """Turns IDs into public numbers, which show neither their time nor their order, and back.

    The key is 32 hex digits. To replace one, give both, as "1:NEW,0:OLD".
    """

    __module__ = "nivis"

    def __init__(self, keys: str) -> None:
        self._keys = _core.new_keyring(keys)

    def conceal(self, id: int) -> str:
        """The public number of an ID: 14 characters."""
        return _core.conceal(self._keys, id)

    def reveal(self, number: str) -> int:
        """The ID behind a public number."""
        return _core.reveal(self._keys, number)
