"""How far a fit's predictions are from rows that it did not train on."""

import numpy as np

from linearlab.fitting import Fit
from linearlab.fitting.performance import brier_scores
from linearlab.kernel.rows import Array, Rows
from linearlab.thresholds.curve import Tally, ThresholdCurve
from linearlab.validation.refits import cross_validated

_LEAST_CHANCE = np.finfo(float).eps


@np.errstate(over="ignore")
def held_out_errors(fit: Fit, groups: Array | None) -> dict[str, float]:
    """Log loss and Brier score for classes and trials; otherwise RMSE and MAE, on the response's original scale."""
    problem = fit.problem
    rows, means = cross_validated(fit, groups)
    shares = rows.weights / rows.weights.sum()
    if len(means) > 1:
        own, brier = means[rows.y, np.arange(rows.size)], brier_scores(rows, means)
        return {"log_loss": float(-np.log(np.maximum(own, _LEAST_CHANCE)) @ shares), "brier": float(brier @ shares)}
    if problem.response.classes:
        return _of_events(rows, means[0], shares)
    if problem.spec.trials:
        errors, missed = _of_events(rows, means[0], shares), rows.y + means[0] - 2 * rows.y * means[0]
        return errors | {"rmse": errors["brier"] ** 0.5, "mae": float(missed @ shares)}
    misses = (np.exp(rows.y) if problem.response.log else rows.y) - means[0]
    return {"rmse": float(np.sqrt(misses**2 @ shares)), "mae": float(np.abs(misses) @ shares)}


def _of_events(rows: Rows, probability: Array, shares: Array) -> dict[str, float]:
    """Each row's response is its share of events."""
    events, others = shares * rows.y, shares * (1 - rows.y)
    surprise = -np.log(np.maximum([probability, 1 - probability], _LEAST_CHANCE))
    # The areas count rows and trials, and no weights, as every threshold curve does.
    counts = np.rint(rows.counts * (1 if rows.trials is None else rows.trials))
    hits = np.rint(counts * rows.y)
    curve = ThresholdCurve(Tally.of(probability, counts), Tally.of(probability[hits > 0], hits[hits > 0]))
    return {
        "log_loss": float(surprise[0] @ events + surprise[1] @ others),
        "brier": float(brier_scores(rows, probability[None]) @ shares),
        "roc_auc": curve.roc_auc,
        "average_precision": curve.average_precision,
    }
