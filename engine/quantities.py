"""Numbers as people read them, the same on the screen and in reports."""

import math


def number(value: float, digits: int = 3) -> str:
    """`digits` significant digits, but whole numbers in full: 0.0123, 18.4, 58,479."""
    if not math.isfinite(value):
        return "–"
    if value == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))
    if not -5 <= magnitude < 9:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(0, digits - 1 - magnitude)}f}"


def amount(value: float, unit: str, digits: int = 3) -> str:
    return f"{number(value, digits)} {unit}".strip()


def labelled(name: str, unit: str) -> str:
    """An axis label or column heading."""
    return f"{name} ({unit})" if unit else name
