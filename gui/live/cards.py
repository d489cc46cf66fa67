"""A card for each running batch, in as many columns as there is room for."""

import math
from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from engine.live.board import Followed
from engine.live.replay import Course, Track
from engine.project.snapshot import Snapshot
from engine.reports.events import Specification
from gui.replay import moment
from gui.replay.moment import Words
from gui.widgets.layout import STRETCH, button, column, row
from gui.widgets.panels import Card
from gui.widgets.text import ElidedLabel, Label, set_tone

LEAST_CHARACTERS = 46  # across a card


def ago(seconds: float) -> str:
    for unit, size, most in (("s", 1, 90), ("min", 60, 90), ("h", 3600, 48)):
        if seconds < size * most:
            return f"{max(seconds, 0) / size:.0f} {unit}"
    return f"{seconds / 86_400:.0f} days"


def is_stale(followed: Followed, now: float) -> bool:
    return now - followed.heard_at > followed.stale_after_s


def freshness(followed: Followed, now: float) -> str:
    silence = ago(now - followed.heard_at)
    if is_stale(followed, now):
        return f"⚠ No new data for {silence}"
    predictions, step_h = followed.course.lead[1], followed.course.lead[0].model.sensor.grid.step_h
    held_back = followed.course.batch.duration - predictions.age.max(initial=0) > 1.5 * step_h
    if followed.waiting_for and held_back:
        return f"Waiting for {', '.join(followed.waiting_for)}"
    return f"Data {silence} old"


def open_alarms(course: Course, snapshot: Snapshot) -> int:
    alarms = (event for event in course.events if event.kind == "alarm")
    return sum(not snapshot.acknowledgement(course.batch.name, course.lead[0].number, e.age) for e in alarms)


class _Figure(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title, self.value, self.band = (
            ElidedLabel("", "muted"),
            ElidedLabel("", "title"),
            ElidedLabel(""),
        )
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        column(self.title, self.value, self.band, on=self, spacing=0)

    def set(self, title: str, track: Track | None, limits: Specification | None = None) -> Words:
        words = moment.estimate(track, math.inf, limits) if track else Words("–", "no model")
        self.title.setText(title)
        self.value.setText(words.value.removeprefix("⚠ "))
        self.band.setText(words.detail.rpartition(" · ")[2].removeprefix("95% band "))
        return words


class BatchCard(Card):
    opening = Signal(str)
    typing = Signal(str)

    def __init__(self, name: str) -> None:
        self.name, self.age = ElidedLabel(name, "lead"), Label("", "muted")
        self.now, self.harvest = _Figure(), _Figure()
        self.phase, self.status, self.warning = ElidedLabel(), ElidedLabel("", "heading"), ElidedLabel()
        self.data_age = ElidedLabel("", "muted")
        self.type_in = button("Lab result…", lambda: self.typing.emit(name), "quiet")
        self.open = button("Open", lambda: self.opening.emit(name), "quiet")
        super().__init__(
            row((self.name, 1), self.age),
            row((self.now, 1), (self.harvest, 1)),
            column(self.phase, self.status, self.warning, spacing=1),
            row((self.data_age, 1), self.type_in, self.open, spacing=0),
            margin=10,
            spacing=4,
        )
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.open.setAccessibleName(f"Open {name}")
        self.type_in.setAccessibleName(f"Lab result for {name}")
        self._shown: tuple[object, ...] = ()

    def show_batch(self, followed: Followed, snapshot: Snapshot, now: float) -> None:
        self.data_age.setText(freshness(followed, now))
        shown = followed.course, snapshot, is_stale(followed, now)
        if shown != self._shown:
            self._shown = shown
            self._fill(*shown)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.open.click()

    def _fill(self, course: Course, snapshot: Snapshot, stale: bool) -> None:
        batch, quality = course.batch, course.lead[0].model.recipe.quality
        ends = snapshot.specification(quality)
        self.now.set(f"{quality} {'then' if stale else 'now'}", course.now)
        forecast = self.harvest.set("At harvest", course.end, Specification(*ends) if ends else None)
        tags = [
            batch.vessel[:16],
            "simulated" * batch.simulated,
            moment.hours(course.lead[1].age.max(initial=0)),
        ]
        self.age.setText(" · ".join(filter(None, tags)))
        self.phase.setText(" ".join(moment.phase(course.lead, math.inf)[:2]))
        alarms = open_alarms(course, snapshot)
        status = moment.status(course, math.inf, list(course.events), 0)
        self.status.setText("⚠ Stale: these values are old" if stale else f"{status.value}: {status.detail}")
        self.warning.setText(_warnings(forecast, alarms))
        for label in (self.now.value, self.now.band, self.harvest.value, self.harvest.band, self.phase):
            label.setEnabled(not stale)
        set_tone(self, status.tone or ("warning" if stale or self.warning.text() else ""))


def _warnings(forecast: Words, alarms: int) -> str:
    outside = f"Forecast {forecast.detail.partition(' · ')[0]}" if "specification" in forecast.detail else ""
    unseen = f"{alarms} alarm{'s' * (alarms > 1)} to acknowledge" if alarms else ""
    return "; ".join(filter(None, [outside, unseen])).join(("⚠ ", "")) if outside or unseen else ""


class CardGrid(QWidget):
    opening = Signal(str)
    typing = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.cards: dict[str, BatchCard] = {}
        self._grid, self._columns = QGridLayout(), 0
        self._grid.setSpacing(8)
        column(self._grid, STRETCH, on=self)

    def show_batches(self, running: Mapping[str, Followed], snapshot: Snapshot, now: float) -> None:
        if running.keys() != self.cards.keys():
            for name in self.cards.keys() - running.keys():
                self.cards[name].hide()
                self.cards[name].deleteLater()
            self.cards = {
                name: self.cards.get(name) or self._card(name) for name in sorted(running, key=_order)
            }
            self._arrange()
        for name, card in self.cards.items():
            card.show_batch(running[name], snapshot, now)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._fitting() != self._columns:
            self._arrange()

    def _fitting(self) -> int:
        return max(1, self.width() // (LEAST_CHARACTERS * self.fontMetrics().averageCharWidth()))

    def _card(self, name: str) -> BatchCard:
        card = BatchCard(name)
        card.opening.connect(self.opening)
        card.typing.connect(self.typing)
        return card

    def _arrange(self) -> None:
        while self._grid.takeAt(0):
            pass
        self._columns = self._fitting()
        for index in range(max(self._columns, self._grid.columnCount())):
            self._grid.setColumnStretch(index, int(index < self._columns))
        for position, card in enumerate(self.cards.values()):
            self._grid.addWidget(card, *divmod(position, self._columns))


def _order(name: str) -> tuple[int, str]:
    return len(name), name
