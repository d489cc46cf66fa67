"""Setting the range that a quality should be in at harvest."""

from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from engine.errors import InputError
from engine.quantities import labelled
from gui.session import Session
from gui.widgets.dialogs import ok_and_cancel
from gui.widgets.layout import column
from gui.widgets.numbers import typed_number
from gui.widgets.panels import Banner
from gui.widgets.text import Label


class SpecificationDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget, quality: str, unit: str) -> None:
        super().__init__(parent)
        self._session, self._quality = session, quality
        self.setWindowTitle("Specification")
        self.setMinimumWidth(400)
        ends = session.snapshot.specification(quality) or (None, None)
        self.low, self.high = (QLineEdit("" if end is None else f"{end:.12g}") for end in ends)
        self.banner, form = Banner(closable=False), QFormLayout()
        for name, edit in (("At least", self.low), ("At most", self.high)):
            edit.setPlaceholderText("no limit")
            edit.setAccessibleName(name)
            form.addRow(Label(labelled(name, unit)), edit)
        purpose = Label(
            f"You are warned when the harvest forecast of {quality} leaves this range.", wrap=True
        )
        column(purpose, form, self.banner, ok_and_cancel(self, "Set"), on=self, margin=16, spacing=12)
        self.finished.connect(self.deleteLater)

    def accept(self) -> None:
        try:
            low, high = (typed_number(edit.text()) for edit in (self.low, self.high))
        except InputError as error:
            self.banner.fail(error)
            return
        quality = self._quality
        task = self._session.edit(
            lambda project: project.set_specification(quality, low, high),
            done=lambda _: self.done(QDialog.DialogCode.Accepted),
            failed=self.banner.fail,
        )
        self.rejected.connect(lambda: self._session.bridge.forget(task))
