"""Cutting a curve down to what a screen can show, without losing a spike."""

import numpy as np

from engine.arrays import FloatArray


def visible(x: FloatArray, left: float, right: float) -> slice:
    """The points in view, and one more on either side so that the line reaches the edge."""
    first, last = np.searchsorted(x, [left, right])
    return slice(max(first - 1, 0), last + 1)


def extremes(
    x: FloatArray, low: FloatArray, high: FloatArray, bins: int
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Each bin's first x, least `low` and greatest `high`. A bin that is all gap stays a gap."""
    if len(x) <= bins:
        return x, low, high
    starts = np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], bins)))
    return x[starts], np.fmin.reduceat(low, starts), np.fmax.reduceat(high, starts)


def outline(x: FloatArray, low: FloatArray, high: FloatArray) -> list[tuple[FloatArray, FloatArray]]:
    """A closed polygon for each stretch between gaps."""
    known = np.flatnonzero(np.isfinite(low) & np.isfinite(high))
    stretches = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if len(known) else []
    return [(np.append(x[s], x[s][::-1]), np.append(high[s], low[s][::-1])) for s in stretches]
