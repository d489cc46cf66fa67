"""Choosing a method from the table, with its settings folded away."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QToolButton, QWidget

from engine.methods.method import Method, Setting
from engine.methods.table import methods_for
from engine.model.recipe import Settings
from gui.theme import icon
from gui.widgets.layout import STRETCH, choice, column, holding, offer, row
from gui.widgets.numbers import typed_number
from gui.widgets.text import Label, tooltip

AUTOMATIC = "automatic"


class MethodPicker(QWidget):
    """For one of the two jobs: the value now, or the value at the end."""

    changed = Signal()

    def __init__(self, final: bool) -> None:
        super().__init__()
        self.final, self._methods = final, methods_for(final)
        self.wanted = QCheckBox("The value at the en&d" if final else "The value &now")
        self.wanted.setChecked(True)
        self.methods, self.summary = choice("Method"), Label(role="muted", wrap=True)
        self.fold = _fold_button()
        self.fields: dict[str, QLineEdit | QComboBox] = {}
        self._form = QFormLayout()
        self._form.setContentsMargins(0, 0, 0, 0)
        self._settings = holding(self._form)
        self._body = holding(
            column(self.methods, self.summary, row(self.fold, STRETCH), self._settings, spacing=4)
        )
        self._obstacle = Label(role="muted", wrap=True)
        column(self.wanted, self._body, self._obstacle, on=self, spacing=4)
        offer(self.methods, {method.id: method.title for method in self._methods})
        for position, method in enumerate(self._methods):
            self.methods.setItemData(position, tooltip(method.summary), Qt.ItemDataRole.ToolTipRole)
        self.methods.currentIndexChanged.connect(self._method_chosen)
        self.wanted.toggled.connect(self._arrange)
        self.wanted.toggled.connect(self.changed)
        self.fold.toggled.connect(self._arrange)
        self._method_chosen()

    @property
    def active(self) -> bool:
        return self.wanted.isChecked() and not self._obstacle.text()

    @property
    def method(self) -> Method:
        return self._methods[self.methods.currentIndex()]

    def settings(self) -> Settings:
        """Those that the user gave. A wrong one raises `InputError`."""
        typed = {name: _text_of(field) for name, field in self.fields.items()}
        return {s.name: s.parse(typed[s.name]) for s in self.method.settings if typed[s.name]}

    def bar(self, reason: str) -> None:
        """Say why the data do not allow this job; with no reason, they do."""
        if bool(reason) != bool(self._obstacle.text()):
            self._obstacle.setText(reason)
            self.wanted.setChecked(not reason)
            self.wanted.setEnabled(not reason)
            self._arrange()

    def _method_chosen(self) -> None:
        self.summary.setText(self.method.summary)
        while self._form.rowCount():
            self._form.removeRow(0)
        self.fields = {setting.name: _field(setting) for setting in self.method.settings}
        last: QWidget = self.fold
        for setting in self.method.settings:
            field = self.fields[setting.name]
            self._form.addRow(Label(setting.name.replace("_", " ").capitalize()), field)
            self._form.addRow(Label(setting.help, "muted", wrap=True))
            QWidget.setTabOrder(last, field)
            last = field
        self._arrange()

    def _arrange(self) -> None:
        self._body.setVisible(self.active)
        self._obstacle.setVisible(bool(self._obstacle.text()))
        self.fold.setVisible(bool(self.fields))
        self.fold.setIcon(icon("down" if self.fold.isChecked() else "forward"))
        self._settings.setVisible(bool(self.fields) and self.fold.isChecked())


def _fold_button() -> QToolButton:
    fold = QToolButton()
    fold.setText("Settings")
    fold.setCheckable(True)
    fold.setProperty("role", "quiet")
    fold.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return fold


def _field(setting: Setting) -> QLineEdit | QComboBox:
    usual = AUTOMATIC if setting.default is None else str(setting.default)
    if setting.choices:
        box = choice(setting.name, 8)
        offer(box, {"": usual} | {option: option for option in setting.choices if option != usual})
        return box
    edit = QLineEdit(placeholderText=usual)
    edit.setAccessibleName(setting.name)
    edit.setToolTip(tooltip(f"Leave it empty, or give {setting.allowed}."))
    return edit


def _text_of(field: QLineEdit | QComboBox) -> str:
    if isinstance(field, QComboBox):
        return field.currentData()
    value = typed_number(field.text())
    return "" if value is None else f"{value:.12g}"
