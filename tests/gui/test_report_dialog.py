import threading
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from gui.reports import export_batch_report, export_model_report
from gui.reports.dialog import FEW_BATCHES
from tests.gui.driving import click, settle, wait_until
from tests.reports.plant import new_batch, pdf_pages, sheets, trained, training_batches


@pytest.fixture
def model(window):
    window.session.edit(lambda project: project.add_batches([*training_batches(), new_batch("<b>x</b>")]))
    window.session.edit(lambda project: project.add_model(trained()))
    settle(window)
    return window.session.snapshot.version(1).model


@pytest.fixture
def dialog(window, model):
    dialog = export_batch_report(window.session, window, model, window.session.snapshot.batches[-1:], 4.0)
    settle(window)
    return dialog


def export(window, dialog, answer_files, path):
    answer_files(path)
    click(dialog.export_button)
    settle(window)


def exports(window):
    return [entry.detail for entry in window.session.snapshot.history if entry.action == "Export report"]


def test_the_previewed_report_is_written_and_logged(window, dialog, answer_files, tmp_path):
    previewed = len(dialog.preview.pages)
    picture = dialog.preview.viewport().grab().toImage()
    assert len({picture.pixel(x, y) for x in range(30, 500, 3) for y in range(30, 400, 3)}) > 20
    export(window, dialog, answer_files, tmp_path / "r.pdf")
    pages = pdf_pages(tmp_path / "r.pdf")
    assert len(pages) == previewed
    for words in ("Batch <b>x</b>", "v1 (draft)", "from 4 h after it was drawn"):
        assert words in pages[0]
    assert "r.pdf" in exports(window)[0]


def test_ticked_batches_and_the_format_decide_the_file(window, dialog, answer_files, tmp_path):
    dialog.batches.list.item(2).setCheckState(Qt.CheckState.Checked)
    dialog.form.format.setCurrentIndex(dialog.form.format.findData(".xlsx"))
    export(window, dialog, answer_files, tmp_path / "r")
    assert {row[0] for row in sheets(tmp_path / "r.xlsx")["Predictions"][1:]} == {"P2", "<b>x</b>"}


def test_with_no_batch_ticked_it_says_so(window, dialog, answer_files, tmp_path):
    click(dialog.batches.none)
    export(window, dialog, answer_files, tmp_path / "r.pdf")
    assert "Choose at least one" in dialog.banner.text
    assert not exports(window)


def test_the_site_and_its_logo_are_kept_in_the_project(window, dialog, answer_files, tmp_path):
    logo = QImage(30, 10, QImage.Format.Format_RGB32)
    logo.fill(0)
    logo.save(str(tmp_path / "logo.png"))
    (tmp_path / "cut.png").write_bytes((tmp_path / "logo.png").read_bytes()[:40])
    QTest.keyClicks(dialog.form.site, "Northfield")
    for name in ("logo.png", "cut.png"):
        answer_files(tmp_path / name)
        click(dialog.form.choose_logo)
    assert "cut.png" in dialog.banner.text
    export(window, dialog, answer_files, tmp_path / "r.pdf")
    site = window.session.snapshot.site
    assert (site.name, site.logo) == ("Northfield", (tmp_path / "logo.png").read_bytes())
    assert "Northfield" in pdf_pages(tmp_path / "r.pdf")[0]


def test_a_file_open_in_excel_is_explained_in_place_and_kept(
    window, dialog, answer_files, tmp_path, monkeypatch
):
    def locked(draft, target):
        raise PermissionError(13, "Access is denied")  # as Windows refuses

    (path := tmp_path / "r.xlsx").write_bytes(b"old")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", locked)
        export(window, dialog, answer_files, path)
    assert "Close it if it is open in another program" in dialog.banner.text
    assert (path.read_bytes(), exports(window)) == (b"old", [])
    export(window, dialog, answer_files, path)
    assert "Predictions" in sheets(path)


def test_cancel_stops_the_export_and_keeps_the_dialog(window, dialog, answer_files, tmp_path):
    release = threading.Event()
    window.session.run(lambda project, progress: release.wait(30))
    click(dialog.batches.all)
    assert len(dialog.batches.chosen) > FEW_BATCHES
    answer_files(tmp_path / "r.pdf")
    click(dialog.export_button)
    assert dialog.bar.isVisible()
    click(dialog.cancel_button)
    release.set()
    wait_until(dialog.export_button.isEnabled)
    assert "cancelled" in dialog.banner.text
    assert not (tmp_path / "r.pdf").exists()


def test_the_model_report_is_exported(window, model, answer_files, tmp_path):
    export(window, export_model_report(window.session, window, model), answer_files, tmp_path / "m.pdf")
    assert "Model report" in pdf_pages(tmp_path / "m.pdf")[0]
    assert model.label in exports(window)[0]
