"""Parts that remember the batch so far."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from engine.arrays import FloatArray, IntArray
from engine.model.parts.base import Part, Transform


@dataclass(frozen=True, eq=False)
class Leaky(Part):
    """Running sums, from which a share leaks at every step."""

    kept: float

    def start(self) -> Transform:
        total: FloatArray | None = None

        def accumulate(steps: IntArray, x: FloatArray) -> FloatArray:
            nonlocal total
            before = np.zeros((1, x.shape[1])) if total is None else total
            sums, total = lfilter([1.0], [1.0, -self.kept], x, axis=0, zi=before)
            return sums

        return accumulate
