"""Keeping a project to one window at a time."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from engine.errors import InputError


class InUse(InputError):
    """The project is open elsewhere."""


class Lock:
    """SQLite's own lock on an empty file beside the project, which the system frees when a process dies.

    It is not on the project itself, so that the project can be copied while it is open.
    """

    def __init__(self, project: Path) -> None:
        self._path = project.with_name(f"{project.name}-lock")
        self._connection = sqlite3.connect(self._path, 0, isolation_level=None, check_same_thread=False)
        try:
            self._connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            self._connection.close()
            if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise InUse(
                    f"{project} is open in another Brothcast window, on this computer or another. "
                    "Use that window, or close it first."
                ) from error
            raise

    def release(self) -> None:
        self._connection.close()
        with suppress(OSError):
            self._path.unlink()
