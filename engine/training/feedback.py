"""Learning, from held-out errors, how far each assay should correct the model."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from engine.arrays import FloatArray
from engine.model.band import Band
from engine.model.feedback import HarvestRegression, ResidualProcess, widening
from engine.model.parts.base import at
from engine.training.residuals import Residuals, conformal_multiple
from engine.validation.course import stacked
from engine.validation.training_set import TrainingSet

MOST_BATCHES, MOST_ASSAYS = 100, 40  # five numbers are being fitted; more data would only cost time
PRIOR_BATCHES = 2.0


def fit_residual_process(data: TrainingSet, residuals: Residuals, band: Band) -> ResidualProcess:
    """Maximum likelihood, with a weak prior that decides when batches are few."""
    scaled = residuals.error / at(band.scale, residuals.step)
    chosen = np.unique(residuals.batch)
    rows = [
        np.flatnonzero(residuals.batch == p)[:MOST_ASSAYS] for p in chosen[:: -(-len(chosen) // MOST_BATCHES)]
    ]
    longest = max(map(len, rows))
    steps, errors = (stacked([column[own] for own in rows], longest) for column in (residuals.step, scaled))
    real = ~np.isnan(steps)
    lags, errors = np.nan_to_num(steps[:, :, None] - steps[:, None]), np.nan_to_num(errors)
    distinct_lags, lag_index = np.unique(np.abs(lags), return_inverse=True)

    def innovations(process: ResidualProcess) -> tuple[FloatArray, FloatArray]:
        """Each assay's surprise given the earlier ones, in standard deviations, and those deviations."""
        covariance = process.covariance(distinct_lags)[lag_index] * (real[:, :, None] & real[:, None])
        root = np.linalg.cholesky(covariance + process.noise * np.eye(longest))
        return np.linalg.solve(root, errors[..., None])[..., 0][real], np.diagonal(root, 0, 1, 2)[real]

    def process_of(logs: FloatArray, multiple: float = 0.0) -> ResidualProcess:
        return ResidualProcess(
            data.quality_range, np.exp(logs[:2]), np.exp(logs[2:4]), float(np.exp(logs[4])), multiple
        )

    prior = np.log([1.0, 0.3, 0.6 * data.typical_steps, 0.1 * data.typical_steps, 0.2])

    def cost(logs: FloatArray) -> float:
        surprise, deviation = innovations(process_of(logs))
        # Student's t, so that one bad assay does not make all assays look noisy.
        return float(
            (2.5 * np.log1p(surprise**2 / 4) + np.log(deviation)).sum() + ((logs - prior) ** 2).sum() / 2
        )

    bounds = list(zip(prior - 5, prior + 3, strict=True))
    best = minimize(cost, prior, method="L-BFGS-B", bounds=bounds, options={"maxiter": 25, "ftol": 1e-5}).x
    surprise, _ = innovations(process_of(best))
    squares = np.zeros(real.shape)
    squares[real] = surprise**2
    widened = widening(squares.cumsum(axis=1) - squares, np.arange(longest))[real]
    return process_of(best, conformal_multiple(surprise / widened, np.nonzero(real)[0]))


def fit_harvest_regression(
    data: TrainingSet, forecasts: Sequence[FloatArray], course: TrainingSet | None
) -> HarvestRegression:
    """`course` holds those of the batches that were also assayed along the way, if there are any."""
    mean_final = float(data.quality_course.mean[0, 0])
    if course is None:
        return HarvestRegression(
            data.quality_range, np.zeros(1), np.full(1, np.inf), mean_final, np.zeros((1, 2)), np.ones(1)
        )
    position = {batch.name: index for index, batch in enumerate(data.batches)}
    own = [position[batch.name] for batch in course.batches]
    mean, deviation = course.quality_course.mean[:, 0], course.quality_course.deviation[:, 0]
    forecast = stacked([forecasts[index] for index in own], course.steps).T
    # Interpolating up to the last assay would let the final result in among the inputs.
    lead = (
        stacked([b.interpolated[: b.target_steps[-2] + 1] for b in course.batches], course.steps).T
        - mean[:, None]
    )
    error = np.array([data.batches[index].targets[-1] for index in own]) - forecast
    weights, narrowing = _ridge_by_step(np.stack([lead, forecast - mean_final], axis=2), error)
    return HarvestRegression(course.quality_range, mean, deviation, mean_final, weights, narrowing)


def _ridge_by_step(x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
    """x (steps, batches, 2), y (steps, batches) -> weights, and the share of the error left out of sample."""
    known = np.isfinite(x).all(axis=2) & np.isfinite(y)
    x, y, count = np.where(known[..., None], x, 0), np.where(known, y, 0), known.sum(axis=1)
    gram = x.mT @ x
    ridge = np.eye(2) * (gram * (PRIOR_BATCHES / np.maximum(count, 1))[:, None, None] + 1e-12)
    inverse = np.linalg.inv(gram + ridge)
    weights = (inverse @ x.mT @ y[..., None])[..., 0]
    leverage = ((x @ inverse) * x).sum(axis=2)
    left_out = (y - (x @ weights[..., None])[..., 0]) / (1 - leverage)
    share = np.sqrt((left_out**2).sum(axis=1) / np.maximum((y**2).sum(axis=1), 1e-300))
    share *= 1 + PRIOR_BATCHES / np.maximum(count, 1)
    helps = (share < 1) & (count >= 4)
    # Beyond the last step with enough assays, the last one that has them holds.
    source = np.maximum.accumulate(np.where(count >= 4, np.arange(len(count)), 0))
    return (weights * helps[:, None])[source], np.where(helps, share, 1.0)[source]
