"""The list of derived signals, and the line that adds one."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.model.recipe import Derived
from gui.widgets.layout import STRETCH, button, choice, column, offer, row
from gui.widgets.table import TableView
from gui.widgets.text import Label

OPERATIONS = {
    "total": ("Running total of", "{} total"),
    "rate": ("Change per hour of", "{} rate"),
    "product": ("Product of", "{} × {}"),
    "ratio": ("Ratio of", "{} / {}"),
}


class DerivedEditor(QWidget):
    """Its `signals` name their sources as they were called when it opened."""

    def __init__(self, signals: Sequence[Derived], names: Sequence[str]) -> None:
        super().__init__()
        self.signals, self._shown = list(signals), {name: name for name in names}
        self.table, self.operation = TableView("Derived signals"), choice("Operation", 16)
        self.first, self.second = choice("First signal"), choice("Second signal")
        self.name = QLineEdit(placeholderText="Its name (optional)")
        self.name.setAccessibleName("Name of the new signal")
        self.add, self._remove = (
            button("Add", self._add),
            button("Remove selected", self._remove_selected, "quiet"),
        )
        offer(self.operation, {key: texts[0] for key, texts in OPERATIONS.items()})
        heading = row(
            Label("Derived signals", "heading"), Label("use only the past", "muted"), STRETCH, self._remove
        )
        adding = row(self.operation, (self.first, 1), (self.second, 1), (self.name, 1), self.add)
        column(heading, self.table, adding, on=self)
        self.operation.currentIndexChanged.connect(self._show)
        self._show()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Here Enter adds the signal. Left to the dialog, it would close with the line unused."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not self.table.hasFocus():
            self._add()
        else:
            super().keyPressEvent(event)

    def show_names(self, names: dict[str, str]) -> None:
        self._shown = names
        self._show()

    def _show(self) -> None:
        sources = self._shown | {signal.name: signal.name for signal in self.signals}
        offer(self.first, sources)
        offer(self.second, sources)
        self.second.setVisible(self._takes_two())
        rows = [
            (signal.name, f"{OPERATIONS[signal.operation][0]} {' and '.join(map(self._name_of, signal.of))}")
            for signal in self.signals
        ]
        self.table.fill(("Name", "Made as"), rows)
        self.table.fit_height(4)
        self.table.setVisible(bool(rows))
        self._remove.setVisible(bool(rows))

    def _name_of(self, source: str) -> str:
        return self._shown.get(source, source)

    def _takes_two(self) -> bool:
        return self.operation.currentData() in ("product", "ratio")

    def _add(self) -> None:
        operation = self.operation.currentData()
        sources = (self.first.currentData(), self.second.currentData())[: 1 + self._takes_two()]
        name = self.name.text().strip() or OPERATIONS[operation][1].format(*map(self._name_of, sources))
        self.signals.append(Derived(name, operation, sources))
        self.name.clear()
        self._show()

    def _remove_selected(self) -> None:
        selected = self.table.selected()
        self.signals = [signal for index, signal in enumerate(self.signals) if index not in selected]
        self._show()
