"""One signal and one quality in all batches, with the selected batch in front."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QComboBox, QWidget

from engine.batch import Batch, quality_names, unit_of
from engine.project.findings import Finding
from engine.project.signals import Curve, curves_of
from engine.quantities import labelled
from engine.training.gridding import names_in_use
from engine.validation.review import AGE
from gui.bridge import Task
from gui.data.trouble import KINDS
from gui.plots.binning import Columns
from gui.plots.marks import Line, Points
from gui.plots.plot import Plot
from gui.plots.spans import Span, Spans
from gui.session import Session
from gui.widgets.layout import choice, column, offer

MOST_POINTS = 12_000  # behind the selected batch: more would slow each redraw and show nothing new
MOST_BATCHES = 100
EMPTY = np.empty(0), np.empty(0)


class _Bundle(Line):
    """Many thinned curves as one path, parted by NaN."""

    def set_curves(self, curves: Sequence[Curve]) -> None:
        curves = curves[:: 1 + len(curves) // (MOST_BATCHES + 1)]
        thinned = [np.array(curve)[:, :: 1 + len(curve[0]) * len(curves) // MOST_POINTS] for curve in curves]
        self.set(*np.hstack([np.empty((2, 0)), *(np.c_[curve, [np.nan] * 2] for curve in thinned)]))

    def reading(self, at: object) -> str:
        return ""

    def _in_view(self, view: QRectF, bins: int) -> Columns:
        return self.shown


class Overlays(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._curves: dict[str, Curve] = {}
        self._batch: Batch | None = None
        self._findings: list[Finding] = []
        self._task: Task | None = None
        self.signal, self.quality = choice("Signal", 20), choice("Lab result", 20)
        self.signal_plot, self.quality_plot = _plot("Signal", self.signal), _plot("Lab result", self.quality)
        self._spans = self.signal_plot.add(Spans())
        self._others = self.signal_plot.add(_Bundle("faint", "All batches", opacity=0.45, width=1))
        self.front = self.signal_plot.add(Line(0, "Selected"))
        self._spikes = self.signal_plot.add(Points("error", size=10, symbol="x"))
        self._other_assays = self.quality_plot.add(Points("faint", "All batches", opacity=0.5, size=5))
        self.assays = self.quality_plot.add(Points(1, "Selected"))
        self.signal_plot.canvas.set_room(above=True)
        column((self.signal_plot, 3), (self.quality_plot, 2), on=self)
        self.signal.currentIndexChanged.connect(self._fetch)
        self.quality.currentIndexChanged.connect(self._draw_quality)

    def offer_signals(self) -> None:
        batches, setup = self._session.snapshot.batches, self._session.snapshot.setup
        names = names_in_use(batches, setup)
        wanted = self.signal.currentData() or setup.name_in_use(_liveliest(batches[0]))
        offer(self.signal, {name: name + " (left out)" * (name in setup.left_out) for name in names}, wanted)
        offer(self.quality, {name: name for name in quality_names(batches)})
        self.quality_plot.setVisible(self.quality.count() > 0)
        self._fetch()
        self._draw_quality()

    def choose_signal(self, name: str) -> None:
        self.signal.setCurrentIndex(self.signal.findData(name))

    def bring_forward(self, batch: Batch, findings: list[Finding]) -> None:
        self._batch, self._findings = batch, findings
        age, value = self._curves.get(batch.name, EMPTY)
        own = [finding for finding in findings if finding.signal == self.signal.currentData()]
        spiked = np.isin(age, [finding.start for finding in own if finding.kind == "spike"])
        stretches = [Span(f.start, f.end, KINDS[f.kind], "warning", 0.2) for f in own if f.kind != "spike"]
        ends = [*(marker.age for marker in batch.markers[1:]), np.inf]
        markers = [Span(m.age, end, m.name, ruled=True) for m, end in zip(batch.markers, ends, strict=False)]
        self.front.set(age, value)
        self._spikes.set(age[spiked], value[spiked])
        self._spans.set([*markers, *stretches])
        self.assays.set(*self._results([batch]))

    def _fetch(self) -> None:
        name, snapshot = self.signal.currentData(), self._session.snapshot
        self._session.drop(self._task)
        self._task = self._session.run(
            lambda _, progress: curves_of(name, snapshot.batches, snapshot.setup, progress),
            short=True,
            done=lambda result: self._draw_signal(name, *result),
        )

    def _draw_signal(self, name: str, curves: dict[str, Curve], unit: str) -> None:
        self._curves = curves
        self._others.set_curves(list(curves.values()))
        self._finish(self.signal_plot, labelled(name, unit))

    def _draw_quality(self) -> None:
        name, batches = self.quality.currentData() or "", self._session.snapshot.batches
        self._other_assays.set(*self._results(batches[:: 1 + len(batches) // (3 * MOST_BATCHES)]))
        self._finish(self.quality_plot, labelled(name, unit_of(name, batches)))

    def _finish(self, plot: Plot, y_label: str) -> None:
        plot.label(plot.title.text(), AGE, y_label)
        if self._batch:
            self.bring_forward(self._batch, self._findings)
        plot.reset()

    def _results(self, batches: Sequence[Batch]) -> Curve:
        """An end-of-batch result stands at its batch's end."""
        name = self.quality.currentData() or ""
        points: list[tuple[float | None, float | None]] = []
        for batch in batches:
            timed = [(assay.drawn_at, assay.value) for assay in batch.assays_of(name)]
            points += timed or [(batch.duration, batch.final_value(name))]
        ages, values = np.array(points, float).reshape(-1, 2).T
        return ages, values


def _liveliest(batch: Batch) -> str:
    """A signal worth seeing first, which an initial condition or a set point is not."""
    series = batch.readings[:20_000].by_signal()
    return next((name for name, (_, value) in series.items() if len(np.unique(value)) > 20), "")


def _plot(title: str, chooser: QComboBox) -> Plot:
    plot = Plot(title, AGE)
    plot.header.insertWidget(1, chooser)
    return plot
