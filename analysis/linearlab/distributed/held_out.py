"""The threshold curve: one row in five is scored by a fit to the other four, and only counts come back."""

from dataclasses import replace
from functools import partial
from math import floor, log10

import numpy as np

from linearlab.design.passes import Design
from linearlab.distributed.partitioned_rows import PartitionedRows
from linearlab.distributed.quantiles import learned
from linearlab.findings import Finding, InputError
from linearlab.fitting import Fit
from linearlab.fitting.assembly import equation_of
from linearlab.fitting.estimation import estimate
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array
from linearlab.model.decision import Decision, Policy, SavedCurve
from linearlab.model.equation import Equation
from linearlab.spec import Spec
from linearlab.thresholds.rules import decide

_THRESHOLDS_A_CLASS = 500
_NEED_ROWS = ("amount", "recalibrate", "folds", "group", "time", "frozen", "test")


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
    is_tied = not fit.problem.encoding.numbers
    refit = _refit_curve(fit, curve) if policy.is_certified or is_tied else None
    return fit.with_decision(decide(curve, on_held_out, refit).model_copy(update={"policy": policy}))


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
    flagged = _flagged(held_out, equation, thresholds)
    # One threshold that flags nothing is enough, once the curve has reached the usual one.
    end = max(np.count_nonzero(flagged.any(axis=0)), np.searchsorted(thresholds, Decision().threshold)) + 1
    fp, tp = flagged[:, :end].tolist()
    if not (tp[0] and fp[0]):
        raise InputError("They are all of one class. Add rows of the rarer class.")
    return SavedCurve(thresholds=thresholds[:end].tolist(), tp=tp, fp=fp)


def _refit_curve(fit: Fit, curve: SavedCurve) -> SavedCurve:
    """The fit's own counts, on the same rows and at the same thresholds."""
    assert isinstance(fit.problem.source, PartitionedRows)
    fp, tp = _flagged(fit.problem.source.split()[1], fit.equation, np.array(curve.thresholds)).tolist()
    return SavedCurve(thresholds=curve.thresholds, tp=tp, fp=fp)


def _flagged(rows: PartitionedRows, equation: Equation, thresholds: Array) -> Array:
    counts = Design(rows, equation.layout).total(partial(_counts, equation, thresholds))
    return np.cumsum(counts[:, ::-1], axis=1)[:, ::-1].round().astype(int)


def _probabilities(equation: Equation, block: Block) -> Array:
    return equation.mean(block.predictor(equation.coefficients))[0]


def _thresholds(scores: Array, y: Array) -> Array:
    """Every thousandth, and quantiles of each class's scores, so that the curve is fine wherever it bends."""
    shares = np.linspace(0, 1, _THRESHOLDS_A_CLASS + 1)
    quantiles = [np.quantile(scores[y == label], shares) for label in np.unique(y)]
    # Four digits of the distance to 0 or 1 are easy to read, and keep a threshold from being a score itself.
    short = [round(p, 3 - floor(log10(min(p, 1 - p)))) for p in np.concatenate(quantiles).tolist() if 0 < p < 1]
    return np.unique([*short, *np.arange(1001) / 1000])


def _counts(equation: Equation, thresholds: Array, block: Block) -> Array:
    """For each class, the rows from each threshold up to the next."""
    rows, size = block.rows, len(thresholds)
    present = rows.weights > 0
    bins = np.searchsorted(thresholds[1:], _probabilities(equation, block)[present], "right")
    return np.bincount(bins + size * rows.y[present].astype(np.intp), rows.counts[present], 2 * size).reshape(2, size)
