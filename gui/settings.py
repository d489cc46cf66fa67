"""What the window remembers between sittings, and where it keeps its own files."""

import os
from pathlib import Path

from platformdirs import user_data_path
from PySide6.QtCore import QSettings

MOST_RECENT = 8


def home() -> Path:
    """The folder of the settings, the log and unnamed projects."""
    return Path(os.environ.get("BROTHCAST_HOME") or user_data_path("Brothcast", appauthor=False))


def settings() -> QSettings:
    return QSettings(str(home() / "settings.ini"), QSettings.Format.IniFormat)


def recent_projects() -> list[Path]:
    """The latest first. Whether they still exist is not asked, as a lost share would hang the window."""
    return [Path(line) for line in str(settings().value("recent", "")).splitlines()]


def remember_project(path: Path) -> None:
    _set_recent([path, *(other for other in recent_projects() if other != path)][:MOST_RECENT])


def forget_project(path: Path) -> None:
    _set_recent([other for other in recent_projects() if other != path])


def _set_recent(paths: list[Path]) -> None:
    settings().setValue("recent", "\n".join(map(str, paths)))
