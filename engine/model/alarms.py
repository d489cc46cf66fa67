"""Is this batch running as good batches did? Hotelling's T2, SPE and each signal's envelope."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from engine.arrays import FloatArray, IntArray
from engine.model.parts.base import Part, Transform, at


@dataclass(frozen=True, eq=False)
class Monitor(Part):
    """Signals, with gaps as NaN -> T2, SPE and envelope as shares of their limits, then contributions."""

    mean: FloatArray  # (steps, signals)
    deviation: FloatArray
    smoothing: float  # the weight of the newest step, so that one noisy reading is no alarm
    stage: IntArray  # (steps,) which stretch of the batch each step is in
    loadings: FloatArray  # (stages, signals, components)
    variances: FloatArray  # (stages, components)
    limits: FloatArray  # (stages, 2) of T2 and SPE
    envelope_limits: FloatArray  # (signals,) in deviations
    good_batches_per_alarm: int  # one good batch in this many will alarm

    def normal_range(self, steps: IntArray) -> tuple[FloatArray, FloatArray]:
        """Each signal's envelope in plant units: two arrays of (steps, signals)."""
        mean, reach = at(self.mean, steps), at(self.deviation, steps) * self.envelope_limits
        return mean - reach, mean + reach

    def start(self) -> Transform:
        state = np.zeros((1, self.mean.shape[1]))

        def watch(steps: IntArray, signals: FloatArray) -> FloatArray:
            nonlocal state
            z = (signals - at(self.mean, steps)) / at(self.deviation, steps)
            z[np.isnan(z)] = 0
            z, state = lfilter([self.smoothing], [1, self.smoothing - 1], z, axis=0, zi=state)
            return self._judge(at(self.stage, steps), z)

        return watch

    def _judge(self, stage: IntArray, z: FloatArray) -> FloatArray:
        loadings = self.loadings[stage]
        scores = np.einsum("kj,kja->ka", z, loadings)
        residual = z - np.einsum("ka,kja->kj", scores, loadings)
        t2 = (scores**2 / self.variances[stage]).sum(axis=1) / self.limits[stage, 0]
        spe = (residual**2).sum(axis=1) / self.limits[stage, 1]
        outside = (z / self.envelope_limits) ** 2
        blame = outside / np.maximum(outside.sum(axis=1, keepdims=True), 1e-300)
        return np.column_stack([t2, spe, outside.max(axis=1), blame])
