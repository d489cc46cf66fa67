"""The status bar: the running job, its progress and Cancel."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from gui.bridge import Bridge
from gui.widgets.layout import button, holding, row
from gui.widgets.text import ElidedLabel

MESSAGE_MS = 10_000
STEPS = 1000


class StatusBar(QStatusBar):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self.message, self.job, self.progress = ElidedLabel(role="muted"), ElidedLabel(), QProgressBar()
        self.job.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.progress.setRange(0, STEPS)
        self.progress.setTextVisible(False)
        self.progress.setFixedWidth(180)
        self.cancel = button("Cancel", self.cancel_job, "quiet")
        line = row((self.message, 1), self.job, self.progress, self.cancel)
        line.setContentsMargins(10, 0, 4, 0)
        line.addStrut(self.fontMetrics().height() + 10)  # so that the pages keep still when Cancel appears
        self.addPermanentWidget(holding(line), 1)
        self.setSizeGripEnabled(False)
        self._expiry = QTimer(self, singleShot=True, interval=MESSAGE_MS)
        self._expiry.timeout.connect(self.message.clear)
        bridge.activity.connect(self._show_job)
        self._show_job()

    def say(self, text: str) -> None:
        self.message.setText(text)
        self._expiry.start()

    def cancel_job(self) -> None:
        for task in self._bridge.shown[:1]:
            self._bridge.cancel(task)
            self.say(f"Cancelled: {task.title}")

    def _show_job(self) -> None:
        tasks = self._bridge.shown
        for widget in (self.job, self.progress, self.cancel):
            widget.setVisible(bool(tasks))
        if tasks:
            waiting = f"({len(tasks) - 1} more waiting)" if len(tasks) > 1 else ""
            self.job.setText(
                "  ·  ".join(dict.fromkeys(filter(None, [tasks[0].title, tasks[0].doing, waiting])))
            )
            self.progress.setValue(round(STEPS * tasks[0].fraction))
