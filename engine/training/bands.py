"""Sizing the band from held-out errors: a smooth scale by age, times a conformal quantile."""

import numpy as np
from scipy.optimize import isotonic_regression

from engine.arrays import FloatArray
from engine.model.band import Band
from engine.model.parts.base import at
from engine.training.residuals import Residuals, conformal_multiple
from engine.validation.training_set import TrainingSet

SMOOTHING = 0.03  # of a batch, with plenty of assays
PRIOR_ASSAYS = 1.0  # the weight of the overall error at every age; it decides where assays are sparse


def fit_band(data: TrainingSet, residuals: Residuals) -> Band:
    """With no allowance yet for lost signals."""
    scale, multiple = scale_and_multiple(data, residuals, least=1e-4 * max(data.quality_range, 1e-9))
    floor = 0.0 if all(batch.targets.min() >= 0 for batch in data.batches) else None
    return Band(scale, multiple, floor, np.zeros(len(data.names)), data.quality_range / data.typical_steps)


def scale_and_multiple(data: TrainingSet, residuals: Residuals, least: float) -> tuple[FloatArray, float]:
    """The typical error at each step, and how many of those hold 95% of errors."""
    weight, total = _smoothed(data, residuals)
    overall = np.abs(residuals.error).mean()

    def scale_from(weight: FloatArray, total: FloatArray) -> FloatArray:
        scale = np.maximum((total + PRIOR_ASSAYS * overall) / (weight + PRIOR_ASSAYS), least)
        # A forecast only gains information as the batch runs.
        return isotonic_regression(scale, weights=weight + 1e-9, increasing=False).x if data.final else scale

    # Each error is judged by the scale that the other batches give, as a new batch's will be.
    scaled = np.empty(len(residuals.error))
    all_weight, all_total = weight.sum(axis=0), total.sum(axis=0)
    for position in np.unique(residuals.batch):
        own = residuals.batch == position
        others = scale_from(np.maximum(all_weight - weight[position], 0), all_total - total[position])
        scaled[own] = residuals.error[own] / at(others, residuals.step[own])
    return scale_from(all_weight, all_total), max(conformal_multiple(scaled, residuals.batch), 1.0)


def _smoothed(data: TrainingSet, residuals: Residuals) -> tuple[FloatArray, FloatArray]:
    """Each batch's weight, and weighted sum of absolute errors, around every step: (batches, steps)."""
    width = max(1.0, SMOOTHING * data.typical_steps * max(1.0, 1000 / len(residuals.error)) ** 0.2)
    nearness = np.exp(-0.5 * ((residuals.step[:, None] - np.arange(data.steps)) / width) ** 2)
    weight, total = np.zeros((2, len(data), data.steps))
    np.add.at(weight, residuals.batch, nearness)
    np.add.at(total, residuals.batch, nearness * np.abs(residuals.error)[:, None])
    return weight, total
