"""The record of how a version was made."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from engine.project.snapshot import Version
from gui.models.wording import facts
from gui.widgets.layout import STRETCH, clear, column, scrolling
from gui.widgets.panels import Card
from gui.widgets.text import Label


class FactsPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._shown: Version | None = None
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(20)
        self._grid.setColumnStretch(1, 1)
        column(scrolling(Card(self._grid, STRETCH)), on=self)

    def show_version(self, version: Version) -> None:
        if version is self._shown:
            return
        self._shown = version
        clear(self._grid)
        for position, (name, text) in enumerate(facts(version)):
            value = Label(text, wrap=True)
            value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self._grid.addWidget(Label(name, "muted"), position, 0, Qt.AlignmentFlag.AlignTop)
            self._grid.addWidget(value, position, 1)
