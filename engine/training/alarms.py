"""Alarm limits, set on the worst moment of each left-out good batch."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import FloatArray
from engine.model.alarms import Monitor
from engine.progress import Progress, each
from engine.validation.course import normal_course
from engine.validation.splits import folds

GOOD_BATCHES_PER_ALARM = 20


def fit_monitor(signals: Sequence[FloatArray], progress: Progress) -> Monitor:
    """`signals` holds each good batch's (steps, signals), with NaN in the gaps."""
    peaks = np.empty((len(signals), 3))
    for (train, test), _ in each(folds(len(signals), 10), progress):
        monitor = _unscaled([signals[position] for position in train])
        peaks[test] = [monitor.over(signals[position])[:, :3].max(axis=0) for position in test]
    typical = np.maximum(np.median(peaks, axis=0), 1e-9)
    one_in = min(GOOD_BATCHES_PER_ALARM, len(signals) + 1)
    limit = typical * np.sort((peaks / typical).max(axis=1))[-((len(signals) + 1) // one_in)]
    monitor = _unscaled(signals)
    return replace(
        monitor,
        limits=monitor.limits * limit[:2],
        envelope_limits=monitor.envelope_limits * np.sqrt(limit[2]),
        good_batches_per_alarm=one_in,
    )


def _unscaled(signals: Sequence[FloatArray]) -> Monitor:
    course = normal_course(signals)
    z = np.nan_to_num(np.concatenate([course.over(values) for values in signals]))
    variances, axes = np.linalg.eigh(z.T @ z / len(z))
    kept = max(1, z.shape[1] // 2)
    return Monitor(
        course.mean,
        course.deviation,
        0.3,
        np.zeros(1, int),
        axes[None, :, -kept:],
        np.maximum(variances[None, -kept:], 1e-3),
        np.ones((1, 2)),
        np.ones(z.shape[1]),
        0,
    )
