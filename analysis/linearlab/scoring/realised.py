"""How the predictions did, on new rows that hold the response. The sums of two stretches of rows add up."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import logit

from linearlab.design.coding import numbers_of
from linearlab.design.request import as_amount
from linearlab.kernel.rows import Array
from linearlab.model.new_rows import optional_column
from linearlab.model.outcomes import actual_classes, response_column
from linearlab.presentation.wording import number
from linearlab.saved import Model
from linearlab.thresholds.curve import Tally, ThresholdCurve
from linearlab.thresholds.metrics import Point, share

# The area under the ROC curve is counted in steps of 1/256 in the log odds, from -32 to 32.
_STEPS, _REACH = 256, 32
_BINS = 2 * _REACH * _STEPS


@dataclass(frozen=True, eq=False)
class Amounts:
    """Weighted sums. Deviations are from the training mean, so that their squares keep their digits."""

    sums: pd.Series

    def __add__(self, other: Self) -> "Amounts":
        return Amounts(self.sums.add(other.sums, fill_value=0))

    @property
    def rows(self) -> float:
        return float(self.sums["rows"])

    @property
    def metrics(self) -> dict[str, float]:
        mean = self.sums / self.sums["weight"]
        variance = mean["squared_deviation"] - mean["deviation"] ** 2
        return {
            "rmse": np.sqrt(mean["squared_error"]),
            "mean_absolute_error": mean["absolute_error"],
            "r_squared": 1 - mean["squared_error"] / variance
            if variance > 1e-12 * mean["squared_deviation"]
            else np.nan,
            "actual_over_predicted": share(mean["actual"], mean["predicted"]),
            "coverage": share(self.sums["covered"], self.sums["with_interval"]),
        }


@dataclass(frozen=True, eq=False)
class Classes:
    """`confusion` is actual by predicted class. With two classes, `ranks` counts each one's rows by their log odds."""

    confusion: Array
    loss: float
    ranks: Array
    # The rows of each label that is none of the model's classes.
    unknown: Counter[str]

    def __add__(self, other: Self) -> "Classes":
        sums = self.confusion + other.confusion, self.loss + other.loss, self.ranks + other.ranks
        return Classes(*sums, self.unknown + other.unknown)

    @property
    def rows(self) -> float:
        return float(self.confusion.sum())

    @property
    def point(self) -> Point:
        (tn, fp), (fn, tp) = self.confusion
        return Point(np.nan, tp, fp, fn, tn)

    @property
    def metrics(self) -> dict[str, float]:
        overall = {"accuracy": np.trace(self.confusion) / self.rows, "log_loss": self.loss / self.rows}
        if len(self.confusion) > 2:
            return overall | {
                "balanced_accuracy": float(np.nanmean(share(np.diag(self.confusion), self.confusion.sum(axis=1))))
            }
        used = np.flatnonzero(self.ranks.any(axis=0))
        events = used[self.ranks[1, used] > 0]
        curve = ThresholdCurve(Tally.of(used, self.ranks.sum(axis=0)[used]), Tally.of(events, self.ranks[1, events]))
        rates = {name: getattr(self.point, name) for name in ("precision", "recall", "false_positive_rate")}
        return rates | {"roc_auc": curve.roc_auc if len(events) else np.nan} | overall


Realised = Amounts | Classes

_METRICS = {
    "rmse": ("Root mean squared error", number),
    "mean_absolute_error": ("Mean absolute error", number),
    "r_squared": ("R²", number),
    "actual_over_predicted": ("Actual / predicted", number),
    "coverage": ("Inside the prediction interval", "{:.1%}".format),
    "precision": ("Precision", "{:.1%}".format),
    "recall": ("Recall", "{:.1%}".format),
    "false_positive_rate": ("False positive rate", "{:.2%}".format),
    "roc_auc": ("ROC AUC", "{:.3f}".format),
    "accuracy": ("Accuracy", "{:.1%}".format),
    "balanced_accuracy": ("Balanced accuracy", "{:.1%}".format),
    "log_loss": ("Log loss", number),
}


def metric_texts(metrics: dict[str, float]) -> dict[str, str]:
    return {_METRICS[name][0]: _METRICS[name][1](value) for name, value in metrics.items()}


def realised(model: Model, cells: pd.DataFrame, added: pd.DataFrame, counts: Array) -> Realised | None:
    """None if the rows have no response column."""
    response = response_column(model, cells)
    if response is None:
        return None
    if not model.response.classes and response.isna().all():
        response = as_amount(optional_column(cells, model.response.column, model.preparation, "label")).pipe(
            pd.to_numeric, errors="coerce"
        )
    counts = counts * added["prediction"].notna().to_numpy()
    if model.response.classes:
        return _classes(model, response, added, counts)
    return _amounts(model, numbers_of(response), cells, added, counts)


def _classes(model: Model, response: pd.Series, added: pd.DataFrame, counts: Array) -> Classes:
    classes, size = model.response.classes, len(model.response.classes)
    actual, unknown = actual_classes(model, response, counts)
    known = (actual >= 0) & (counts > 0)
    actual, counts = actual[known], counts[known]
    predicted = pd.Index(classes).get_indexer(added["prediction"])[known]
    confusion = np.bincount(actual * size + predicted, counts, size * size).reshape(size, size)
    ranks: Array = np.zeros(0)
    if size > 2:
        chances = added[[f"probability[{label}]" for label in classes]].to_numpy()[known, actual]
    else:
        probability = added["probability"].to_numpy()[known]
        chances = np.where(actual, probability, 1 - probability)
        bins = np.clip((logit(probability) + _REACH) * _STEPS, 0, _BINS - 1).astype(int)
        ranks = np.bincount(actual * _BINS + bins, counts, 2 * _BINS).reshape(2, _BINS)
    return Classes(confusion, float(-np.log(np.maximum(chances, 1e-15)) @ counts), ranks, unknown)


def _amounts(model: Model, actual: Array, cells: pd.DataFrame, added: pd.DataFrame, counts: Array) -> Amounts | None:
    weights, spec = counts, model.spec
    if (column := optional_column(cells, spec.weights, model.preparation)) is not None:
        weights = weights * numbers_of(column)
    with np.errstate(all="ignore"):
        if spec.trials:
            if (column := optional_column(cells, spec.trials, model.preparation)) is None:
                return None
            weights = weights * numbers_of(column)
            are_shares = (actual % 1 > 0).any() and not (actual > 1).any()
            actual = actual if are_shares else actual / numbers_of(column)
        known = np.isfinite(actual) & np.isfinite(weights) & (weights > 0)
        actual, predicted = actual[known], added["prediction"].to_numpy()[known]
        centre = model.statistics.get("mean", 0.0)
        deviation = actual - (np.exp(centre) if model.response.log else centre)
        parts = {
            "weight": np.ones(len(actual)),
            "actual": actual,
            "predicted": predicted,
            "deviation": deviation,
            "squared_deviation": deviation**2,
            "squared_error": (actual - predicted) ** 2,
            "absolute_error": np.abs(actual - predicted),
        }
        sums = {name: values @ weights[known] for name, values in parts.items()}
    low, high = added.reindex(columns=["pred_low", "pred_high"]).to_numpy(float)[known].T
    tallies = {
        "rows": np.ones(len(actual)),
        "with_interval": low <= high,
        "covered": (low <= actual) & (actual <= high),
    }
    return Amounts(pd.Series(sums | {name: values @ counts[known] for name, values in tallies.items()}))
