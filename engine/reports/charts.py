"""A report's plots as native Excel charts."""

from itertools import zip_longest
from typing import Any

from engine.model.exhibits import Figure, Trace
from engine.reports.document import COLOURS, Plot
from engine.reports.sheet import Sheet

CHART_PIXELS = {"width": 1100, "height": 360}
CHART_ROWS = 19
RIBBON_COLOURS = ("#C5CCD3", "#7FB8D8")
MARKERS = ("circle", "triangle", "square", "diamond")


class Charts:
    """Every name in a chart refers to a cell: given directly, `=1+1` would be read as a formula."""

    def __init__(self, book: Any, data: Sheet) -> None:
        self._book, self._data = book, data
        self.made = 0

    def chart_of(self, plot: Plot, sheet_name: str) -> Any:
        self.made += 1
        figure, top = plot.figure, self._data.row
        series = [(trace, COLOURS[index % len(COLOURS)]) for index, trace in enumerate(figure.traces)]
        series += _ribbon_edges(plot)
        series = [(trace, colour) for trace, colour in series if len(trace.x)]
        self._data.line([f"{sheet_name}: {figure.title}", figure.x_label, figure.y_label], "strong", 3)
        self._write_columns(figure, [trace for trace, _ in series])
        chart = self._draw(figure, series, top + 1)
        grid = {"visible": True, "line": {"color": "#E4E7EB"}}
        axis = {"num_format": "General", "label_position": "low"}
        chart.set_x_axis({"name": self._cell(top, 1), **axis})
        chart.set_y_axis({"name": self._cell(top, 2), "major_gridlines": grid, **axis})
        chart.set_title({"none": True})
        chart.set_legend({"position": "bottom"})
        chart.set_size(CHART_PIXELS)
        return chart

    def _write_columns(self, figure: Figure, traces: list[Trace]) -> None:
        """Two columns a trace."""
        self._data.header(
            [name for trace in traces for name in (figure.x_label, trace.name)], [0] * 2 * len(traces)
        )
        columns = []
        for trace in traces:
            x = [figure.categories[int(x)] for x in trace.x] if figure.categories else trace.x.tolist()
            columns += [x, trace.y.tolist()]
        for row in zip_longest(*columns):
            self._data.record(row)
        self._data.skip()

    def _draw(self, figure: Figure, series: list[tuple[Trace, str]], header: int) -> Any:
        by_name = bool(figure.categories) or any(trace.style == "bars" for trace, _ in series)
        charts: dict[str, Any] = {}
        for index, (trace, colour) in enumerate(series):
            kind = "column" if trace.style == "bars" else "line" if by_name else "scatter"
            if kind not in charts:
                charts[kind] = self._book.add_chart({"type": kind})
            x, y = (
                [self._data.native.name, header + 1, c, header + len(trace.x), c]
                for c in (2 * index, 2 * index + 1)
            )
            name = self._cell(header, 2 * index + 1)
            charts[kind].add_series(
                {"name": name, "categories": x, "values": y, **_look(trace, colour, index)}
            )
        first, *others = charts.values()
        for other in others:
            first.combine(other)
        return first

    def _cell(self, row: int, column: int) -> list[str | int]:
        return [self._data.native.name, row, column]


def _ribbon_edges(plot: Plot) -> list[tuple[Trace, str]]:
    return [
        (Trace(f"{ribbon.name}, {end}", ribbon.x, edge), RIBBON_COLOURS[ribbon is plot.ribbons[-1]])
        for ribbon in plot.ribbons
        for end, edge in (("lower", ribbon.low), ("upper", ribbon.high))
    ]


def _look(trace: Trace, colour: str, index: int) -> dict[str, Any]:
    if trace.style == "bars":
        return {"fill": {"color": colour}, "gap": 40}
    if trace.style == "points":
        paint = {"fill": {"color": colour}, "border": {"color": colour}}
        return {"line": {"none": True}, "marker": {"type": MARKERS[index % len(MARKERS)], "size": 5, **paint}}
    dashes = "dash" if trace.style == "dashed" else "solid"
    width = 1.0 if colour in RIBBON_COLOURS else 1.75
    return {"line": {"color": colour, "width": width, "dash_type": dashes}, "marker": {"type": "none"}}
