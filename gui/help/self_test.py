"""The self-test, and its record."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from engine.commands.self_check.record import Record, save_record
from engine.commands.self_check.running import self_test
from gui.bridge import Task
from gui.pdf import write_pdf
from gui.session import Session
from gui.widgets.dialogs import ask_save_path
from gui.widgets.layout import STRETCH, button, column, row
from gui.widgets.panels import Banner


def run_self_test(session: Session, parent: QWidget) -> None:
    """It works in a folder of its own, and leaves the open project alone."""
    task = Task("Self-test", done=lambda record: RecordDialog(session, parent, record).open())
    session.bridge.submit(lambda progress: self_test(write_pdf, progress), task)


class RecordDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget, record: Record) -> None:
        super().__init__(parent)
        self._session, self._record = session, record
        self.setWindowTitle("Self-test")
        self.resize(parent.size().boundedTo(QSize(860, 620)))
        self.banner, self.text = Banner(closable=False), QPlainTextEdit(str(record), readOnly=True)
        self.text.setAccessibleName("The self-test's record")
        self.text.setTabChangesFocus(True)
        self.text.document().setDefaultFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.save = button("&Save the record…", self._save, "primary")
        buttons = row(STRETCH, self.save, button("Close", self.reject))
        column(self.banner, (self.text, 1), buttons, on=self, margin=16, spacing=12)
        self._tell("")
        self.finished.connect(self.deleteLater)

    def _tell(self, news: str) -> None:
        self.banner.say(f"{self._record.result} {news}".strip(), "" if self._record.passed else "error")

    def _save(self) -> None:
        name = f"Brothcast self-test {self._record.started_at:%Y-%m-%d}.txt"
        if path := ask_save_path(self, "Save the record", name, "Text (*.txt)"):
            task = Task(done=lambda _: self._tell(f"Saved to {path}"), failed=self.banner.fail, short=True)
            self._session.bridge.submit(lambda _: save_record(self._record, path), task)
            self.finished.connect(lambda: self._session.bridge.forget(task))
