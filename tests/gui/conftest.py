import gc
import threading

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from gui.theme import theme
from gui.window import Window
from tests.gui.driving import settle


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Where settings, the log and unnamed projects go."""
    monkeypatch.setenv("BROTHCAST_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def window(qtbot, home):
    """On an empty project. The test fails if a job crashes or a thread outlives the window."""
    threads, crashes = set(threading.enumerate()), []
    gc.disable()  # as in the application: a collection on the engine's thread may free a widget
    theme.install("light")
    window = Window()
    window.session.bridge.crashed.disconnect()
    window.session.bridge.crashed.connect(crashes.append)
    window.resize(1366, 768)
    window.show()
    window.activateWindow()
    window.session.new_project()
    settle(window)
    yield window
    window.close()
    for thread in set(threading.enumerate()) - threads:
        thread.join(10)
        assert not thread.is_alive(), f"{thread.name} outlived the window"
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    gc.enable()
    if crashes:
        raise crashes[0]


@pytest.fixture
def answer_files(monkeypatch):
    """`answer_files(path, ...)` is what the user picks in the next file dialogs."""

    def answer(*paths):
        names = [str(path) for path in paths]
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (names, ""))
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (names[0], ""))
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (names[0], ""))

    return answer
