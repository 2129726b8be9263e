"""Is one score's area larger than another's on the same rows? Paired intervals, by the infinitesimal jackknife."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import ndtri

from linearlab.inference.concordance import Ranking
from linearlab.kernel.rows import Array
from linearlab.thresholds.curve import ThresholdCurve, threshold_curve
from linearlab.thresholds.study import Study

Area = Literal["average_precision", "roc_auc"]
_ROUNDING = 1e-9


def paired_gains(studies: Mapping[str, Study], area: Area) -> pd.DataFrame:
    """Each score's area, and its `gain` over the first one's, with `low` and `high` that hold jointly at 95%.

    Gains are taken within each fold. Between folds one model's scores differ a little, which splits ties and reorders
    near ties, and would tell apart two scores that rank the rows alike.
    """
    held = next(iter(studies.values())).held
    counts = np.ones(len(held.event)) if held.counts is None else held.counts
    parts = [slice(None)] if held.folds is None else [held.folds == fold for fold in np.unique(held.folds)]
    parts = [rows for rows in parts if held.event[rows].any() and not held.event[rows].all()] or [slice(None)]
    (first, baseline), *others = (_mean_area(study, area, parts, counts) for study in studies.values())
    gain = np.array([0, *(mean - first for mean, _ in others)])
    errors = np.array([0, *(_standard_error(each - baseline, held.counts, held.groups) for _, each in others)])
    margin = errors * ndtri(1 - 0.025 / max(len(others), 1)) + _ROUNDING
    areas = pd.Series({name: getattr(study.curve, area) for name, study in studies.items()})
    return pd.DataFrame({area: areas, "gain": gain, "low": gain - margin, "high": gain + margin})


def _mean_area(study: Study, area: Area, parts: list, counts: Array) -> tuple[float, Array]:
    """The mean of the parts' areas, weighted by their positives, and each row's influence on it."""
    event, scores, is_counted = study.held.event, study.scores, study.held.counts is not None
    curves = [
        threshold_curve(event[rows], scores[rows], frequency=counts[rows] if is_counted else None) for rows in parts
    ]
    curves = [replace(curve, mix=study.curve.mix) for curve in curves]
    positives, influence = sum(curve.positives for curve in curves), np.zeros(len(event))
    mean = sum(curve.positives * getattr(curve, area) for curve in curves) / positives
    for rows, curve in zip(parts, curves, strict=True):
        if area == "roc_auc":
            within = curve.positives * roc_influence(event[rows], scores[rows], counts[rows])
        else:
            within = curve.positives * precision_influence(curve, event[rows], scores[rows])
        influence[rows] = (within + event[rows] * (getattr(curve, area) - mean)) / positives
    return mean, influence


def precision_influence(curve: ThresholdCurve, event: Array, scores: Array) -> Array:
    """How much one more copy of each row would change average precision."""
    corners = curve.corners
    reach = -np.diff(corners.tp, append=0) * curve.mix[0] * curve.mix[1] / corners.alerts**2
    # A row enters the precision of every positive that scores no higher than it does.
    passed = np.searchsorted(corners.threshold, scores, "right")
    as_positive, as_negative = (np.cumsum([0, *(reach * count)])[passed] for count in (corners.fp, corners.tp))
    own = corners.precision[passed - 1] - curve.average_precision
    return np.where(event, own + as_positive, -as_negative) / curve.positives


def roc_influence(event: Array, scores: Array, counts: Array) -> Array:
    """The same for the ROC area."""
    return np.where(event, *Ranking.of(scores).influences(counts * event, counts * ~event))


def _standard_error(influence: Array, counts: Array | None, groups: Array | None) -> float:
    total = influence if counts is None else influence * counts
    if groups is None:
        return float(np.sqrt(total @ influence))
    sums = np.bincount(groups, total)
    size = len(np.unique(groups))
    return float(np.sqrt(sums @ sums * size / (size - 1))) if size > 1 else np.nan
