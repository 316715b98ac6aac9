"""The directory beside an SQLite file is open to the users of that file, whoever has made it."""

from __future__ import annotations

import contextlib
import os
import stat
import struct
import sys
from collections.abc import Iterator

from . import _store

# Linux's form of an access list: a version, and entries of a kind, its rights and an id.
_LIST_VERSION = struct.pack("<I", 2)
_OWNER, _USER, _OWNERS_GROUP, _GROUP, _LIMIT, _OTHERS = 1, 2, 4, 8, 16, 32
_NO_ID = 2**32 - 1


def prepare(settings: dict[str, str]) -> None:
    """Makes the folders. If that fails, so does the lease, and it names the cause."""
    if not (database := _database_of(settings)):
        return
    with contextlib.suppress(OSError):
        for folder in _folders(settings, create=True):
            if os.fstat(folder).st_uid == os.geteuid():
                _open_new_files(folder, database)
                _follow(folder, database)


def hand_over(settings: dict[str, str]) -> None:
    """Gives away the files that this user has written. Each renewal writes a new one."""
    if not (database := _database_of(settings)):
        return
    with contextlib.suppress(OSError):
        for folder in _folders(settings, create=False):
            for name in os.listdir(folder):
                found = os.stat(name, dir_fd=folder, follow_symlinks=False)
                if _is_to_change(found, database):
                    with contextlib.suppress(OSError), _opened(name, folder) as file:
                        _follow(file, database)


def _database_of(settings: dict[str, str]) -> os.stat_result | None:
    if sys.platform != "win32" and (file := _store.files_of_folders.get(settings["store"])):
        with contextlib.suppress(OSError):
            return os.stat(file)
    return None


def _folders(settings: dict[str, str], *, create: bool) -> Iterator[int]:
    """The store and its namespace."""
    with contextlib.ExitStack() as stack:
        folder = None
        for name in (settings["store"], settings.get("namespace", "default")):
            if create:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
            folder = stack.enter_context(_opened(name, folder))
            yield folder


@contextlib.contextmanager
def _opened(name: str, folder: int | None) -> Iterator[int]:
    """Root follows no link in a folder that another user can write."""
    file = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        yield file
    finally:
        os.close(file)


def _mode_for(found: os.stat_result, database: os.stat_result) -> int:
    mode = database.st_mode & 0o666
    # Who may read a folder may enter it.
    return mode | (mode & 0o444) >> 2 if stat.S_ISDIR(found.st_mode) else mode


def _is_to_change(found: os.stat_result, database: os.stat_result) -> bool:
    # A second name of a file may be anywhere.
    is_plain = stat.S_ISDIR(found.st_mode) or (stat.S_ISREG(found.st_mode) and found.st_nlink == 1)
    wanted = (_owner_for(database), database.st_gid, _mode_for(found, database))
    present = (found.st_uid, found.st_gid, found.st_mode & 0o777)
    return is_plain and found.st_uid == os.geteuid() and present != wanted


def _owner_for(database: os.stat_result) -> int:
    """Only root can give a file away."""
    return os.geteuid() or database.st_uid


def _follow(file: int, database: os.stat_result) -> None:
    if _is_to_change(found := os.fstat(file), database):
        os.fchmod(file, _mode_for(found, database))
        with contextlib.suppress(PermissionError):
            os.fchown(file, _owner_for(database), database.st_gid)


def _open_new_files(folder: int, database: os.stat_result) -> None:
    """A process that is killed hands nothing over. With this list, a file is open from the start."""
    if sys.platform != "linux":
        return
    owner, group, others = (_mode_for(os.fstat(folder), database) >> it & 7 for it in (6, 3, 0))
    entries = [
        (_OWNER, owner, _NO_ID),
        (_USER, owner, database.st_uid),
        (_OWNERS_GROUP, others, _NO_ID),
        (_GROUP, group, database.st_gid),
        (_LIMIT, owner | group, _NO_ID),
        (_OTHERS, others, _NO_ID),
    ]
    packed = _LIST_VERSION + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    # Some file systems have no such lists.
    with contextlib.suppress(OSError):
        os.setxattr(folder, "system.posix_acl_default", packed)
