"""Where Newton's method sets out from: a valid point, improved on a sample when the data is large."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, takewhile

import numpy as np

from linearlab.design.block import Block
from linearlab.design.layout import Design
from linearlab.design.rows import Array, Rows, RowSource, weighted
from linearlab.findings import InputError
from linearlab.solvers.algebra import inverse_root
from linearlab.solvers.conditioning import Conditioned, conditioned, is_sound, reach_of
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.likelihood import Evaluation, Glm, Likelihood, Objective
from linearlab.solvers.newton import FAR, Effort, Iterate, Ridge, iterates, minimise

_SAMPLE_ROWS = 32_000
_WORTH_ROUNDING = 16  # With fewer coefficients, building blocks is a small part of a pass.
_MOST_REFINEMENTS = 14
_STEADYING_ROWS = 2  # The sample's fit is pulled to zero by this many rows' information, in case it is separated.

EXACT = Effort()
EXACT_ON_MANY_ROWS = Effort(tolerance=1e-6, fresh_steps=0)
# Standard errors come from the Hessian before the last step, and are off by up to half of that step.
EXACT_ON_MOST_ROWS = Effort(tolerance=5e-6, fresh_steps=0)
FOR_PREDICTION = Effort(tolerance=2e-4, fresh_steps=0, exact_end=False)
# A pass over partitions is dear, and this short a step from an exact fit leaves an error near its square.
FOR_PREDICTION_ON_PARTITIONS = replace(FOR_PREDICTION, tolerance=5e-3)
ROUGH = Effort(tolerance=5e-2, fresh_steps=0, exact_end=False)


@dataclass(frozen=True, eq=False)
class Start:
    """`reach` turns a coefficient into a change in the linear predictor; `inverse` guesses the inverse Hessian."""

    columns: Conditioned
    beta: Array
    reach: Array
    effort: Effort
    inverse: Array | None = None
    value: Evaluation | None = None  # The loss at `beta`, if it is known already.

    def moved(self, beta: Array) -> "Start":
        return replace(self, beta=beta, inverse=None, value=None)


def start_for(design: Design, likelihood: Likelihood) -> Start:
    sample_rows = max(min(design.source.size // 12, max(_SAMPLE_ROWS, 300 * design.width)), 4000, 30 * design.width)
    if design.source.size < 3 * sample_rows:
        columns = conditioned(design)[0]
        return _first_guess(columns, columns.design, likelihood, reach_of(columns.design))

    sample = design.on(design.source.sample(sample_rows))
    if is_typical := is_sound(sample):
        columns, reach = Conditioned.unchanged(design), reach_of(sample)
    else:  # A rare level may just be missing from the sample, so all the rows decide.
        columns = conditioned(design)[0]
        sample, reach = columns.design.on(sample.source), reach_of(columns.design)
    guess = _first_guess(columns, sample, likelihood, reach)
    objective = Objective(sample, likelihood)
    guessed_loss, _, information, _ = objective(guess.beta, True)
    assert information is not None
    strength = _STEADYING_ROWS * np.max(information.diagonal() / guess.reach**2) / sample_rows * guess.reach**2
    strength[:: columns.design.width] *= not design.layout.encoding.intercept
    fitted = minimise(Ridge(objective, strength), guess.beta, guess.reach, ROUGH)
    effort = EXACT_ON_MANY_ROWS if design.source.size < 500_000 else EXACT_ON_MOST_ROWS
    effort = effort if isinstance(design.source, Rows) else _effort_on_partitions(likelihood)
    whole, beta = Objective(columns.design, likelihood), fitted.beta if fitted else guess.beta
    is_dense = likelihood.equations * design.width >= _WORTH_ROUNDING and not design.layout.first_dense
    if fitted and is_typical and is_dense and isinstance(design.source, Rows):
        beta = _refined(whole, fitted, guess.reach, effort.tolerance)
    # An extreme row outside the sample can make its fit a worse start than none, or an impossible one.
    if (value := whole(beta, True)).loss < 2 * guessed_loss:
        return Start(columns, beta, guess.reach, effort, value=value)
    return replace(_first_guess(columns, columns.design, likelihood, reach), effort=effort)


def _refined(whole: Objective, fitted: Iterate, reach: Array, tolerance: float) -> Array:
    """The sample's fit, taken towards that of all the rows in single precision. A long step is left to exact passes."""
    rounded, effort = replace(whole, design=whole.design.rounded()), Effort(5 * tolerance, 0, exact_end=False)
    steps = islice(iterates(rounded, fitted.beta, reach, effort, fitted.inverse), _MOST_REFINEMENTS)
    return [fitted, *takewhile(lambda step: step.size < FAR, steps)][-1].beta


def _effort_on_partitions(likelihood: Likelihood) -> Effort:
    """Reading dwarfs a Hessian, so each pass has one. Only with a canonical link does a step square the error."""
    canonical = (("Binomial", "logit"), ("Poisson", "log"))
    if isinstance(likelihood, Glm) and (type(likelihood.family).__name__, likelihood.link) not in canonical:
        return Effort(tolerance=2e-8)
    return Effort(EXACT_ON_MANY_ROWS.tolerance)


def resumed(like: Estimate, rows: RowSource) -> Start | None:
    """A start from a fit to overlapping rows; None unless these rows decide every coefficient for themselves."""
    if like.root is None or like.separation or like.theta or like.likelihood.has_units:
        return None
    sample = like.design.on(rows.sample(max(8192, 30 * like.design.width)))
    if not is_sound(sample):
        return None
    reach = np.tile(reach_of(sample), like.likelihood.equations)
    inverse = like.root @ like.root.T * (_weight(like.design.source) / _weight(rows))
    effort = FOR_PREDICTION if isinstance(rows, Rows) else FOR_PREDICTION_ON_PARTITIONS
    return Start(replace(like.columns, design=like.design.on(rows)), like.beta, reach, effort, inverse)


def _weight(source: RowSource) -> float:
    return source.without_predictors().total(lambda rows: float(rows.weights.sum()), source.size)


def _first_guess(columns: Conditioned, design: Design, likelihood: Likelihood, reach: Array) -> Start:
    """Regress the link of a smoothed response on the columns; if that gives impossible means, of the average."""
    if not isinstance(likelihood, Glm):
        return Start(
            columns, np.zeros(likelihood.equations * design.width), np.tile(reach, likelihood.equations), EXACT
        )
    weight, total, size = design.total(_response_sums)
    gram, sums, squares = design.total(partial(_linked_sums, likelihood, total / weight, size / weight))
    root = inverse_root(gram + np.diag(1e-10 * weight * reach**2))
    if likelihood.has_units:
        reach = reach / (np.sqrt(squares / weight) or 1.0)
    for beta in sums @ root @ root.T:
        if np.isfinite(Objective(design, likelihood)(beta, False).loss if likelihood.is_bounded else beta.sum()):
            return Start(columns, beta, reach, EXACT)
    raise InputError(
        "No coefficients were found that give every row a possible mean with this link. "
        "Use the family's default link, or add an intercept."
    )


def _response_sums(block: Block) -> tuple[float, float, float]:
    y, weights = block.rows.y, block.rows.weights
    return weights.sum(), weighted(y, weights).sum(), weighted(np.abs(y), weights).sum()


def _linked_sums(likelihood: Glm, mean: float, size: float, block: Block) -> tuple[Array, Array, float]:
    rows = block.rows
    with np.errstate(all="ignore"):
        flat = np.full(rows.size, likelihood.family.link(np.array(mean if mean > 0 else size)))
        smoothed = flat if likelihood.can_separate and mean < 1 else likelihood.family.link((rows.y + mean) / 2)
        targets = np.vstack([smoothed, flat]) - (0 if rows.offset is None else rows.offset)
        return (
            block.gram(rows.weights),
            block.sums(weighted(targets, rows.weights)),
            weighted(flat**2, rows.weights).sum(),
        )
