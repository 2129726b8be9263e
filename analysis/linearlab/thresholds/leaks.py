"""Finds predictors that all but give away the label."""

import numpy as np

from linearlab.design.problem import Problem
from linearlab.findings import Finding, quoted
from linearlab.kernel.rows import Array
from linearlab.thresholds.curve import threshold_curve

_SAMPLE_ROWS = 20_000
_FEWEST_OF_A_CLASS = 6
_GIVEAWAY_AUC, _GIVEAWAY_MCC = 0.99, 0.9


def leak_findings(problem: Problem) -> list[Finding]:
    rows = problem.rows.sample(_SAMPLE_ROWS)
    event = rows.y == 1
    counts = np.ones(rows.size) if problem.rows.frequency is None else np.rint(rows.counts)
    if min(counts @ event, counts @ ~event) < _FEWEST_OF_A_CLASS:
        return []
    prevalence = float(np.average(event, weights=rows.weights))
    readings = {name: [_level_rates(codes, event, counts)] for name, codes in rows.codes.items()}
    for name, values in rows.numbers.items():
        # A gap can be the giveaway too, so it goes to the top in both directions.
        readings[name] = [np.nan_to_num(sign * values, nan=1e300) for sign in (1, -1)]
    leaks = [name for name, ways in readings.items() if any(_gives_away(event, s, counts, prevalence) for s in ways)]
    if not leaks:
        return []
    message = (
        f"{quoted(leaks)} alone all but {'gives' if len(leaks) == 1 else 'give'} away '{problem.response.column}'."
    )
    remedy = "Leave out any column that is recorded after the outcome is known, or these results will not hold."
    return [Finding("leak", "warning", message, remedy, tuple(leaks))]


def _gives_away(event: Array, scores: Array, counts: Array, prevalence: float) -> bool:
    curve = threshold_curve(event, scores, frequency=counts).at_prevalence(prevalence)
    return curve.roc_auc >= _GIVEAWAY_AUC or bool(np.any(curve.corners.mcc >= _GIVEAWAY_MCC))


def _level_rates(codes: Array, event: Array, counts: Array) -> Array:
    """Each row's level's share of positives among the other rows, so that an ID predicts nothing."""
    others = np.bincount(codes, counts)[codes] - 1
    return (np.bincount(codes, counts * event)[codes] - event + np.average(event, weights=counts)) / (others + 1)
