"""Harrell's bootstrap: how much better a model looks on its own rows than it would on new ones."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from numbers import Integral

import numpy as np
import pandas as pd

from linearlab.design.folds import clusters_of, single_trials
from linearlab.design.problem import Problem
from linearlab.findings import InputError
from linearlab.fitting.assembly import equation_of, for_the_mean
from linearlab.fitting.estimation import estimate, linear_predictors, start_from
from linearlab.fitting.performance import Predictions, events_and_others, is_of_events
from linearlab.kernel.rows import Array, Rows
from linearlab.kernel.threads import one_blas_thread
from linearlab.solvers.estimate import Estimate

# Told the share of the work that is done.
Progress = Callable[[float], object]
RESAMPLES = 200
MOST_RESAMPLES = 10_000


@one_blas_thread()
def validate(problem: Problem, whole: Estimate, resamples: int, seed: int, progress: Progress | None) -> pd.DataFrame:
    if not (isinstance(resamples, Integral) and 0 <= resamples <= MOST_RESAMPLES):
        raise InputError(f"There cannot be {resamples!r} resamples. Give a whole number up to {MOST_RESAMPLES:,}.")
    if not (isinstance(seed, Integral) and seed >= 0):
        raise InputError(f"The seed cannot be {seed!r}. Give a whole number, 0 or more.")
    rows = problem.rows if problem.rows.trials is None else single_trials(problem.rows)[0]
    clusters, own = clusters_of(rows), _predictions(problem, whole, rows)
    table = pd.DataFrame({"apparent": own.measures(rows), "conf_low": np.nan, "conf_high": np.nan})
    if is_of_events(problem):
        with np.errstate(all="ignore"):
            interval = own.ranking.interval(*events_and_others(rows), problem.spec.confidence, clusters)
        table.loc["roc_auc", ["conf_low", "conf_high"]] = interval

    rng, gaps = np.random.default_rng(seed), []
    for done in range(1, resamples + 1):
        drawn = _resample(rows, clusters, rng)
        with suppress(InputError):  # A resample can lack a class, or a spline's distinct values.
            training = problem.trained_on(_with_every_class(problem, drawn))
            found = _predictions(training, estimate(training, start_from(problem, whole)), rows)
            gaps.append(np.subtract(*([*found.measures(each).values()] for each in (drawn, rows))))
        if progress:
            progress(done / resamples)
    if 2 * len(gaps) < resamples:
        raise InputError(
            f"Only {len(gaps):,} of {resamples:,} resamples could be fitted, as the rows or events are too few. "
            "Use a simpler model or more data."
        )
    optimism = pd.DataFrame(gaps, columns=table.index, dtype=float).replace([np.inf, -np.inf], np.nan)
    # A mean over the few resamples in which a measure exists would be a mean over the mildest.
    table["optimism"] = optimism.mean().where(2 * optimism.count() >= resamples)
    table["corrected"] = table["apparent"] - table["optimism"]
    table["resamples"] = optimism.count()
    return table.rename_axis("measure")


def _predictions(problem: Problem, found: Estimate, rows: Rows) -> Predictions:
    of_mean, found = for_the_mean(problem, found)
    return Predictions(problem, equation_of(of_mean, found).mean(linear_predictors(found, rows)))


def _resample(rows: Rows, clusters: Array | None, rng: np.random.Generator) -> Rows:
    """The same arrays, with each row counted as often as it, or its cluster, is drawn."""
    counts = rows.counts
    if clusters is None:
        drawn = rng.multinomial(round(counts.sum()), counts / counts.sum()).astype(float)
    else:
        is_present = np.bincount(clusters, counts) > 0
        drawn = counts * rng.multinomial(is_present.sum(), is_present / is_present.sum())[clusters]
    return replace(rows.reweighted(drawn / np.where(counts > 0, counts, 1)), frequency=drawn)


def _with_every_class(problem: Problem, rows: Rows) -> Rows:
    classes = len(problem.response.classes)
    if (classes and not rows.class_weights(classes).all()) or not np.ptp(rows.y[rows.weights > 0]):
        raise InputError("The resample lacks a class.")
    return rows
