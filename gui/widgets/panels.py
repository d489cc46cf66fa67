"""Cards, the message banner and the panel of an empty page."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from gui.widgets.layout import STRETCH, Item, button, close_button, column, row
from gui.widgets.text import ElidedLabel, Label, set_tone

Tone = Literal["", "warning", "error"]
SIGNS = {"": "ⓘ", "warning": "⚠", "error": "⚠"}  # so that colour never carries the meaning alone


class Card(QFrame):
    """A raised surface, with its items in a column."""

    def __init__(self, *items: Item, margin: int = 12, spacing: int = 8) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.body = column(*items, on=self, margin=margin, spacing=spacing)


class ValueCard(Card):
    """One large figure, with its name above and a line of detail below."""

    def __init__(self, title: str = "") -> None:
        self.title = ElidedLabel(title, "muted")
        self.value = ElidedLabel("–", "figure")
        self.detail = ElidedLabel("", "muted")
        super().__init__(self.title, self.value, self.detail, margin=10, spacing=1)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set(self, value: str, detail: str = "", tone: Tone = "") -> None:
        self.value.setText(value)
        self.detail.setText(detail)
        set_tone(self, tone)


class Banner(QFrame):
    """A message in place, hidden while there is none."""

    def __init__(self, *actions: QWidget, closable: bool = True) -> None:
        super().__init__()
        self.setProperty("role", "banner")
        self._sign, self._label = Label(role="heading"), Label(wrap=True)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        line = row(self._sign, (self._label, 1), *actions, on=self)
        line.setContentsMargins(10, 5, 6, 5)
        if closable:
            line.addWidget(close_button("Dismiss the message", self.clear))
        self.hide()

    @property
    def text(self) -> str:
        return self._label.text()

    def say(self, text: str, tone: Tone = "") -> None:
        self._sign.setText(SIGNS[tone])
        self._label.setText(text)
        set_tone(self, tone)
        self.setVisible(bool(text))

    def warn(self, text: str) -> None:
        self.say(text, "warning")

    def fail(self, error: Exception | str) -> None:
        """Suits a job's `failed`."""
        self.say(str(error), "error")

    def clear(self) -> None:
        self.say("")


class EmptyState(QWidget):
    """Says why there is nothing here, and what to do next. The first action is the main one."""

    def __init__(self, title: str, text: str, *actions: tuple[str, Callable[[], object]]) -> None:
        super().__init__()
        self.title, self.text = Label(title, "lead", wrap=True), Label(text, "muted", wrap=True)
        for label in (self.title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.buttons = [
            button(name, action, "" if position else "primary")
            for position, (name, action) in enumerate(actions)
        ]
        words = row(STRETCH, (column(self.title, self.text), 2), STRETCH)
        column((STRETCH, 2), words, row(STRETCH, *self.buttons, STRETCH), (STRETCH, 3), on=self, spacing=16)
