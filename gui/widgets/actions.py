"""Entries of menus, with their shortcuts."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget


def add_action(owner: QWidget, text: str, keys: str, act: Callable[[], object]) -> QAction:
    action = QAction(text, owner)
    action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: act())
    owner.addAction(action)
    return action


def set_context_menu(widget: QWidget, *entries: tuple[str, str, Callable[[], object]]) -> None:
    """The shortcuts work while the widget has the focus."""
    widget.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
    for entry in entries:
        add_action(widget, *entry).setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
