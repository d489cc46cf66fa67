"""Bringing files into the project."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from gui.importing.asking import ask_files, ask_folder
from gui.importing.dialog import ImportDialog
from gui.session import Session


def start_import(session: Session, parent: QWidget, paths: list[Path]) -> None:
    """With no paths, it asks for files."""
    if paths := paths or ask_files(parent):
        ImportDialog(session, parent, paths).open()


def start_folder_import(session: Session, parent: QWidget) -> None:
    if paths := ask_folder(parent):
        start_import(session, parent, paths)
