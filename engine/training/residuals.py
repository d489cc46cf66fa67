"""Held-out errors, from which bands and lab feedback are sized."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.model.band import COVERAGE
from engine.validation.training_set import TrainingSet


@dataclass(frozen=True, eq=False)
class Residuals:
    """One entry a target, in order of batch and step."""

    batch: IntArray
    step: IntArray
    error: FloatArray  # measured less predicted


def residuals_of(data: TrainingSet, curves: Sequence[FloatArray]) -> Residuals:
    """Those beyond the training batches' usual end are left out: the band has its own rule there."""
    batches = data.batches
    position = np.concatenate([np.full(len(batch.targets), index) for index, batch in enumerate(batches)])
    step = np.concatenate([batch.target_steps for batch in batches])
    error = np.concatenate(
        [b.targets - curve[b.target_steps] for b, curve in zip(batches, curves, strict=True)]
    )
    usual = step <= max(1.05 * data.steps, step.min())
    return Residuals(position[usual], step[usual], error[usual])


def conformal_multiple(sizes: FloatArray, batch: IntArray) -> float:
    """The size that 95% of a new batch's errors should stay under. Every batch has one vote."""
    _, position, counts = np.unique(batch, return_inverse=True, return_counts=True)
    order = np.argsort(sizes)
    reached = np.cumsum(1 / counts[position][order]) / len(counts)
    quantile = sizes[order][min(np.searchsorted(reached, COVERAGE), len(sizes) - 1)]
    # Errors go together within a batch, so a few batches understate what the next one can do.
    return float(quantile * (1 + 0.5 / len(counts)))
