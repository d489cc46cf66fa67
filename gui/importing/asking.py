"""Asking what to import."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from gui.widgets.dialogs import ask_folder_path, ask_open_paths


def ask_files(parent: QWidget) -> list[Path]:
    # Instruments give their text files any ending, so none is filtered out.
    return ask_open_paths(parent, "Choose process exports and lab sheets", "All files (*)")


def ask_folder(parent: QWidget) -> list[Path]:
    folder = ask_folder_path(parent, "Choose a folder of exports and lab sheets")
    return [folder] if folder else []
