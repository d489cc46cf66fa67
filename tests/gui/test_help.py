"""The self-test and the manual in the window."""

from datetime import datetime

from PySide6.QtGui import QAction

from engine.commands.self_check.record import Record, equal
from gui.help.self_test import RecordDialog
from gui.manual import Manual
from tests.gui.driving import click, settle


def test_the_help_menu_runs_the_self_test_and_leaves_the_project_alone(window, answer_files, tmp_path):
    before = window.session.snapshot
    next(action for action in window.findChildren(QAction) if "Self-test" in action.text()).trigger()
    settle(window)
    dialog = window.findChild(RecordDialog)
    assert dialog.banner.text.startswith("PASSED"), dialog.text.toPlainText()
    assert window.session.snapshot is before

    answer_files(tmp_path / "record.txt")
    click(dialog.save)
    settle(window)
    assert (tmp_path / "record.txt").read_text(encoding="utf-8").strip() == dialog.text.toPlainText()


def test_a_failure_shows_as_one_and_so_does_a_record_that_cannot_be_saved(window, answer_files, tmp_path):
    dialog = RecordDialog(window.session, window, Record(datetime.now(), (equal("Sum", "<b>4</b>", 5),)))
    dialog.open()
    assert (dialog.banner.text[:6], dialog.banner.property("tone")) == ("FAILED", "error")
    assert "<b>4</b>" in dialog.text.toPlainText()

    (tmp_path / "file").touch()
    answer_files(tmp_path / "file" / "record.txt")
    click(dialog.save)
    settle(window)
    assert "cannot be written" in dialog.banner.text


def test_the_manuals_pictures_fit_a_small_window(window):
    window.resize(800, 500)
    manual = Manual(window)
    manual.open_at("Data")
    settle(window)
    assert manual.text.horizontalScrollBar().maximum() == 0
