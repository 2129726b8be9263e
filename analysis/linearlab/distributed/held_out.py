"""The threshold curve: one row in five is scored by a fit to the other four, and only counts come back."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit, logit

from linearlab.design.block import Block
from linearlab.design.rows import Array
from linearlab.distributed.quantiles import learned
from linearlab.distributed.source import PartitionedRows
from linearlab.findings import Finding, InputError
from linearlab.fitting import Fit
from linearlab.fitting.assembly import equation_of
from linearlab.fitting.estimation import estimate
from linearlab.model.decision import Decision, Policy, SavedCurve
from linearlab.model.equation import Equation

_THRESHOLDS_A_CLASS = 500


def with_decision(fit: Fit, policy: Policy | None) -> Fit:
    try:
        curve = held_out_curve(fit)
    except InputError as error:
        finding = Finding("no_curve", "warning", f"The model has no threshold curve. With rows held out: {error}")
        return replace(fit, problem=replace(fit.problem, findings=(*fit.problem.findings, finding)))
    return fit.with_decision(Decision(curve=curve))


def held_out_curve(fit: Fit) -> SavedCurve:
    problem = fit.problem
    assert isinstance(problem.source, PartitionedRows)
    training, held_out = problem.source.split()
    fold = replace(problem, source=training, encoding=learned(problem.encoding, training, fit.spec.missing == "fill"))
    found = estimate(fold, like=fit.estimate)
    equation, design = equation_of(fold, found), found.design
    design = replace(design, layout=equation.layout)

    sample = design.on(held_out.drawn)
    thresholds = _thresholds(sample.each(partial(_probabilities, equation)), held_out.drawn.y)
    counts = design.on(held_out).total(partial(_counts, equation, thresholds))
    fp, tp = np.cumsum(counts[:, ::-1], axis=1)[:, ::-1].round().astype(int).tolist()
    if not (tp[0] and fp[0]):
        raise InputError("They are all of one class. Add rows of the rarer class.")
    return SavedCurve(thresholds=thresholds.tolist(), tp=tp, fp=fp)


def _probabilities(equation: Equation, block: Block) -> Array:
    return equation.mean(block.predictor(equation.coefficients))[0]


def _thresholds(scores: Array, y: Array) -> Array:
    """Every thousandth, and quantiles of each class's scores, so that the curve is fine wherever it bends."""
    shares = np.linspace(0, 1, _THRESHOLDS_A_CLASS + 1)
    quantiles = [np.quantile(scores[y == label].clip(0, 1), shares) for label in np.unique(y)]
    # Rounded down, so that no threshold is a score itself and at the mercy of the last digit.
    rounded = expit(np.floor(logit(np.concatenate(quantiles)) * 1e4) / 1e4)
    return np.unique([*rounded, *np.arange(1001) / 1000])


def _counts(equation: Equation, thresholds: Array, block: Block) -> Array:
    """For each class, the rows from each threshold up to the next."""
    rows, size = block.rows, len(thresholds)
    present = rows.weights > 0
    bins = np.searchsorted(thresholds[1:], _probabilities(equation, block)[present], "right")
    return np.bincount(bins + size * rows.y[present].astype(np.intp), rows.counts[present], 2 * size).reshape(2, size)
