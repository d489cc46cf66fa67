"""Writing down one worksheet, with numbers as numbers and text as text."""

import math
from collections.abc import Sequence
from typing import Any

from engine.errors import InputError
from engine.model.exhibits import Cell
from engine.reports.document import is_blank, shown

MAX_ROWS = 1_048_576  # Excel's
COLUMNS, FIRST_WIDTH, WIDTH = 9, 24, 14  # in characters
LINE_POINTS = 15
LOOKS: dict[str, dict[str, Any]] = {
    "plain": {},
    "strong": {"bold": True},
    "quiet": {"font_color": "#52606D"},
    "title": {"bold": True, "font_size": 16},
    "heading": {"bold": True, "font_size": 12, "font_color": "#14507A"},
    "header": {"bold": True, "bg_color": "#EEF2F6", "bottom": 1, "align": "center"},
    "notice": {"bg_color": "#EEF2F6"},
    "serious": {"bold": True, "bg_color": "#FDF0E6"},
    "ruled": {"bottom": 1},
}


class Styles:
    """A workbook's cell formats, each made once."""

    def __init__(self, book: Any) -> None:
        self._book = book
        self._made: dict[tuple[str, str, bool], Any] = {}

    def of(self, look: str, digits: str = "@", wrap: bool = False) -> Any:
        key = look, digits, wrap
        if key not in self._made:
            indent = int(look == "plain" and digits == "@")  # keeps text clear of the number before it
            extras = {"num_format": digits, "text_wrap": wrap, "valign": "top", "indent": indent}
            self._made[key] = self._book.add_format({**extras, **LOOKS[look]})
        return self._made[key]


class Sheet:
    def __init__(self, native: Any, styles: Styles) -> None:
        self.native, self._styles = native, styles
        self.row = 0
        native.set_column(0, 0, FIRST_WIDTH)
        native.set_column(1, 15, WIDTH)

    def set_up_for_print(self, paper: int) -> None:
        self.native.hide_gridlines(2)
        self.native.set_paper(paper)
        self.native.fit_to_pages(1, 0)
        self.native.set_footer("&L&A&RPage &P of &N")

    def skip(self, rows: int = 1) -> None:
        self.row += rows

    def line(self, cells: Sequence[Cell], look: str = "plain", wrapped: int = 0) -> None:
        """The first `wrapped` cells wrap their text; in the others it runs on to the right."""
        if self.row >= MAX_ROWS:
            raise InputError(
                f"The report needs more than the {MAX_ROWS:,} rows of an Excel sheet. "
                "Choose fewer batches, or write a .csv file."
            )
        for column, cell in enumerate(cells):
            if isinstance(cell, str):
                self._text(column, cell, self._styles.of(look, wrap=column < wrapped))
            elif not is_blank(cell):
                self.native.write_number(self.row, column, cell, self._styles.of(look, _digits(cell)))
        self.row += 1

    def header(self, cells: Sequence[str]) -> None:
        self.line(cells, "header", len(cells))

    def table_row(self, cells: Sequence[Cell]) -> None:
        self.line(cells, wrapped=len(cells) - 1)

    def prose(self, text: str, look: str = "plain") -> None:
        # Excel does not fit a row's height to merged cells.
        lines = math.ceil(len(text) / (FIRST_WIDTH + WIDTH * (COLUMNS - 1) - 10))
        self.native.set_row(self.row, LINE_POINTS * lines)
        self.native.merge_range(self.row, 0, self.row, COLUMNS - 1, "", self._styles.of(look))
        self.line([text], look, 1)

    def _text(self, column: int, text: str, style: Any) -> None:
        if not text:
            self.native.write_blank(self.row, column, None, style)
        elif text.startswith("<r>"):  # XlsxWriter would take this for its own markup
            self.native.write_rich_string(self.row, column, text[0], text[1], text[2:], style)
        else:
            self.native.write_string(self.row, column, text, style)


def _digits(cell: Cell) -> str:
    """The number format that shows a cell as the screen does. The cell keeps all its digits."""
    text = shown(cell)
    if "e" in text:
        return "0.00E+00"
    return f"#,##0.{'0' * len(text.partition('.')[2])}".rstrip(".")
