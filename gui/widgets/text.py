"""Labels and tooltips that show their text as it is. Left alone, Qt takes `<b>x</b>` for markup."""

from html import escape
from typing import Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QWidget

Role = Literal["", "title", "figure", "lead", "heading", "muted", "readout"]


class Label(QLabel):
    def __init__(self, text: str = "", role: Role = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        self.setText(text)


class ElidedLabel(Label):
    """One line that gives way, rather than widen the window. Its tooltip has the whole text."""

    def setText(self, text: str) -> None:
        if text != self.text():
            super().setText(text)
            self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        box = self.contentsRect()
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, box.width())
        with QPainter(self) as painter:
            painter.drawText(box, self.alignment(), shown)


def tooltip(text: str) -> str:
    """For `setToolTip`, which has no plain format."""
    return f'<span style="white-space: pre-wrap">{escape(text)}</span>' if text else ""


def no_mnemonic(text: str) -> str:
    """For buttons, tabs and menus, where `&` marks a shortcut."""
    return text.replace("&", "&&")


def set_tone(widget: QWidget, tone: str) -> None:
    if widget.property("tone") != tone:
        widget.setProperty("tone", tone)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()
