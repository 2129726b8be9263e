"""How well some predictions discriminate and are calibrated: the measures that TRIPOD asks for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from linearlab.design.problem import Problem
from linearlab.inference.concordance import Ranking
from linearlab.kernel.rows import Array, Rows

_EDGE = 1e-15
_MOST_STEPS = 50


def is_of_events(problem: Problem) -> bool:
    response = problem.response
    is_counted = bool(problem.spec.trials) or response.is_indicator
    return response.is_binary or (problem.spec.traits.response == "event" and is_counted and not response.classes)


def events_and_others(rows: Rows) -> tuple[Array, Array]:
    """Areas count rows and trials, and no weights, as every threshold curve does."""
    counts = rows.counts if rows.trials is None else rows.counts * rows.trials
    return counts * rows.y, counts * (1 - rows.y)


def brier_scores(rows: Rows, means: Array) -> Array:
    """Each row's, for a share of events or for classes. That of classes is halved, to agree at two."""
    if len(means) == 1:
        return rows.y * (1 - means[0]) ** 2 + (1 - rows.y) * means[0] ** 2
    return (np.square(means).sum(axis=0) - 2 * means[rows.y, np.arange(rows.size)] + 1) / 2


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's `means` for a problem's rows: outcomes x rows."""

    problem: Problem
    means: Array

    @cached_property
    def log_odds(self) -> Array:
        """Rounded, since BLAS can give equal rows scores that differ in the last digit."""
        return np.round(logit(np.clip(self.means[0], _EDGE, 1 - _EDGE)), 9)

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking.of(self.log_odds)

    @np.errstate(all="ignore")
    def measures(self, rows: Rows) -> dict[str, float]:
        """`rows` are the problem's own, counted in any way."""
        shares, means = rows.weights / rows.weights.sum(), self.means
        if len(means) > 1:
            return {"accuracy": (means.argmax(axis=0) == rows.y) @ shares, "brier": brier_scores(rows, means) @ shares}
        if is_of_events(self.problem):
            intercept, slope = _logistic_line(self.log_odds, rows.y, shares)
            return {
                "roc_auc": self.ranking.area(*events_and_others(rows)),
                "calibration_slope": slope,
                "calibration_intercept": intercept,
                "brier": brier_scores(rows, means) @ shares,
            }
        y = np.exp(rows.y) if self.problem.response.log else rows.y
        misses, spread, moves = y - means[0], y - y @ shares, means[0] - means[0] @ shares
        slope = (moves * spread) @ shares / (moves**2 @ shares) if np.ptp(means[0]) else np.nan
        return {
            "r_squared": 1 - misses**2 @ shares / (spread**2 @ shares),
            "rmse": np.sqrt(misses**2 @ shares),
            "mae": np.abs(misses) @ shares,
            "calibration_slope": slope,
            "calibration_intercept": (y - slope * means[0]) @ shares,
        }


def _logistic_line(log_odds: Array, y: Array, shares: Array) -> tuple[float, float]:
    """The logistic regression of the outcome on the log odds; NaN if they are constant or separate the classes."""
    of_events, of_others = log_odds[shares * y > 0], log_odds[shares * (1 - y) > 0]
    if not (
        len(of_events) and len(of_others) and of_events.min() < of_others.max() and of_others.min() < of_events.max()
    ):
        return np.nan, np.nan
    design, line = np.stack([np.ones(len(y)), log_odds]), np.array([0.0, 1.0])
    last, step = np.inf, np.zeros(2)
    for _ in range(_MOST_STEPS):
        eta = line @ design
        fitted = expit(eta)
        if (loss := (np.maximum(eta, 0) - np.log(np.maximum(fitted, 1 - fitted)) - y * eta) @ shares) > last:
            step /= 2
            line = line - step
            continue
        gradient = design @ (shares * (y - fitted))
        step = np.linalg.lstsq(design * (shares * fitted * (1 - fitted)) @ design.T, gradient)[0]
        line, last = line + step, loss
        if step @ gradient < 1e-8 * loss:
            return line[0], line[1]
    return np.nan, np.nan
