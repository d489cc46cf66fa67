"""Reports on paper. Nothing here needs a display, a widget or the GUI thread.

`pages` lays a report out as `pieces`, from `blocks`, `tables` and `plots`; all of them write with `text`.
Lengths are in points.
"""

from gui.pdf.writer import write_pdf

__all__ = ["write_pdf"]
