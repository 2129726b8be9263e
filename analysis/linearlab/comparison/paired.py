"""Is one score's area larger than another's on the same rows? Paired intervals, by the infinitesimal jackknife."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import ndtri

from linearlab.kernel.rows import Array
from linearlab.thresholds.curve import ThresholdCurve
from linearlab.thresholds.study import Study

Area = Literal["average_precision", "roc_auc"]


def paired_gains(studies: Mapping[str, Study], area: Area) -> pd.DataFrame:
    """Each score's area, and its `gain` over the first one's, with `low` and `high` that hold jointly at 95%."""
    influence = {"average_precision": precision_influence, "roc_auc": roc_influence}[area]
    first, *others = studies.values()
    held, baseline = first.held, influence(first.curve, first.held.event, first.scores)
    errors = [
        _standard_error(influence(s.curve, held.event, s.scores) - baseline, held.counts, held.groups) for s in others
    ]
    areas = pd.Series({name: getattr(study.curve, area) for name, study in studies.items()})
    gain, margin = areas - areas.iloc[0], np.array([0, *errors]) * ndtri(1 - 0.025 / max(len(others), 1))
    return pd.DataFrame({area: areas, "gain": gain, "low": gain - margin, "high": gain + margin})


def precision_influence(curve: ThresholdCurve, event: Array, scores: Array) -> Array:
    """How much one more copy of each row would change average precision."""
    corners = curve.corners
    reach = -np.diff(corners.tp, append=0) * curve.mix[0] * curve.mix[1] / corners.alerts**2
    # A row enters the precision of every positive that scores no higher than it does.
    passed = np.searchsorted(corners.threshold, scores, "right")
    as_positive, as_negative = (np.cumsum([0, *(reach * count)])[passed] for count in (corners.fp, corners.tp))
    own = corners.precision[passed - 1] - curve.average_precision
    return np.where(event, own + as_positive, -as_negative) / curve.positives


def roc_influence(curve: ThresholdCurve, event: Array, scores: Array) -> Array:
    """The same for the ROC area. These are DeLong's placement values, centred and divided by their class's size."""
    influence = np.empty(len(scores))
    at, above = curve.at(scores[event]), curve.at(np.nextafter(scores[event], np.inf))
    influence[event] = ((at.specificity + above.specificity) / 2 - curve.roc_auc) / curve.positives
    caught = curve.events.at_least(scores[~event]) + curve.events.at_least(np.nextafter(scores[~event], np.inf))
    influence[~event] = (caught / (2 * curve.positives) - curve.roc_auc) / curve.negatives
    return influence


def _standard_error(influence: Array, counts: Array | None, groups: Array | None) -> float:
    total = influence if counts is None else influence * counts
    if groups is None:
        return float(np.sqrt(total @ influence))
    sums = np.bincount(groups, total)
    size = len(np.unique(groups))
    return float(np.sqrt(sums @ sums * size / (size - 1))) if size > 1 else np.nan
