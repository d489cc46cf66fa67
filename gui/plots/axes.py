"""Axes with plain-text labels, and names in place of numbers."""

from collections.abc import Sequence
from html import escape
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

from gui.theme import theme

LEAST_NAME_PIXELS = 44


class Axis(pg.AxisItem):
    def __init__(self, side: str) -> None:
        super().__init__(side)
        self.categories: Sequence[str] = ()
        self.suffix = ""  # a unit on each tick, where there is no room for a label
        self.enableAutoSIPrefix(False)
        self.setStyle(maxTickLevel=0, tickLength=0, tickTextOffset=5, hideOverlappingLabels=False)
        self.setTickDensity(1.6 if side == "bottom" else 1.25)

    def name(self, text: str) -> None:
        self.setLabel(escape(text))

    def restyle(self) -> None:
        self.setPen(theme.colour("outline"))
        self.setTextPen(theme.colour("muted"))
        self.setTickPen(theme.colour("border"))

    def tickValues(self, low: float, high: float, size: float) -> Any:
        if not self.categories:
            return super().tickValues(low, high, size)
        stride = max(1, round(LEAST_NAME_PIXELS * (high - low) / max(size, 1) + 0.49))
        return [(stride, [x for x in range(0, len(self.categories), stride) if low <= x <= high])]

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        if not self.categories:
            return [f"{round(value / spacing) * spacing + 0:,.10g}{self.suffix}" for value in values]
        room = int(spacing * self.width() / (self.range[1] - self.range[0])) - 4
        metrics = QFontMetrics(self.font())
        return [
            metrics.elidedText(self.categories[int(x)], Qt.TextElideMode.ElideMiddle, room) for x in values
        ]
