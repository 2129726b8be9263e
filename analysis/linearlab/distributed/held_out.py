"""The threshold curve: one row in five is scored by a fit to the other four, and only counts come back."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit, logit

from linearlab.decisions.rules import decide
from linearlab.design.block import Block
from linearlab.design.layout import Design
from linearlab.design.rows import Array
from linearlab.distributed.quantiles import learned
from linearlab.distributed.source import PartitionedRows
from linearlab.findings import Finding, InputError
from linearlab.fitting import Fit
from linearlab.fitting.assembly import equation_of
from linearlab.fitting.estimation import estimate
from linearlab.model.decision import Decision, Policy, SavedCurve
from linearlab.model.equation import Equation
from linearlab.spec import Spec

_THRESHOLDS_A_CLASS = 500
_NEED_ROWS = ("amount", "recalibrate", "folds", "group", "time", "frozen")


def with_curve(fit: Fit) -> Fit:
    """The fit with its curve and the usual threshold; or, if the rows allow no curve, with the reason."""
    try:
        return fit.with_decision(Decision(curve=held_out_curve(fit)))
    except InputError as error:
        finding = Finding("no_curve", "warning", f"The model has no threshold curve. With rows held out: {error}")
        return replace(fit, problem=replace(fit.problem, findings=(*fit.problem.findings, finding)))


def with_threshold(fit: Fit, policy: Policy) -> Fit:
    check_policy(fit.spec, policy)
    if not fit.problem.response.is_binary:
        raise InputError(
            "A threshold needs a model of two classes. Use logistic regression or LDA, and name the event."
        )
    earlier = fit.decision or Decision()
    curve = earlier.curve if earlier.curve and not earlier.shift else held_out_curve(fit)
    on_held_out = policy
    if policy.rule == "alerts":  # The budget is for all the rows, and the curve counts a fifth of them.
        share = (curve.tp[0] + curve.fp[0]) / fit.covariance.n
        on_held_out = policy.model_copy(update={"target": (policy.target or 0) * share // 1})
    return fit.with_decision(decide(curve, on_held_out).model_copy(update={"policy": policy}))


def check_policy(spec: Spec, policy: Policy) -> None:
    if refused := [option for option in policy.options if option in _NEED_ROWS]:
        raise InputError(
            f"The option {refused[0]} does not distribute: the curve is counted on one row in five. "
            "Leave it out, or choose the threshold on a sample that fits in memory."
        )
    if spec.cluster and policy.is_certified:
        raise InputError(
            "A certified threshold for clustered rows does not distribute. Turn certify off, or use a sample in memory."
        )


def held_out_curve(fit: Fit) -> SavedCurve:
    problem = fit.problem
    assert isinstance(problem.source, PartitionedRows)
    training, held_out = problem.source.split()
    fold = replace(problem, source=training, encoding=learned(problem.encoding, training, fit.spec.missing == "fill"))
    equation = equation_of(fold, estimate(fold, like=fit.estimate))

    # Training rows alone set the thresholds: a certificate needs them fixed before any held-out label is seen.
    sample = training.sample(_THRESHOLDS_A_CLASS)
    sample = sample.take(sample.weights > 0)
    thresholds = _thresholds(Design(sample, equation.layout).each(partial(_probabilities, equation)), sample.y)
    counts = Design(held_out, equation.layout).total(partial(_counts, equation, thresholds))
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
