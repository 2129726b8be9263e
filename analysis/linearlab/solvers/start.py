"""Where Newton's method sets out from: a valid point, improved on a sample when the data is large."""

from dataclasses import dataclass, replace

import numpy as np

from linearlab.design.passes import Design
from linearlab.kernel.rows import Array, Rows, RowSource, response_sums
from linearlab.solvers.conditioning import Conditioned, conditioned, gram_of, is_sound, reach_of
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.guess import first_guess
from linearlab.solvers.likelihood import Evaluation, Glm, Likelihood, Objective
from linearlab.solvers.newton import Effort
from linearlab.solvers.warm_start import in_single_precision, refined, sample_fit

_SAMPLE_ROWS = 32_000
_FEWEST_SAMPLE_ROWS = 4_000

EXACT = Effort()
EXACT_ON_MANY_ROWS = Effort(tolerance=1e-6, fresh_steps=0)
# Standard errors come from the Hessian before the last step, and are off by up to half of that step.
EXACT_ON_MOST_ROWS = Effort(tolerance=5e-6, fresh_steps=0)
FOR_PREDICTION = Effort(tolerance=2e-4, fresh_steps=0, exact_end=False)
# A pass over partitions is dear, and this short a step from an exact fit leaves an error near its square.
FOR_PREDICTION_ON_PARTITIONS = replace(FOR_PREDICTION, tolerance=5e-3)


@dataclass(frozen=True, eq=False)
class Start:
    """`reach` turns a coefficient into a change in the linear predictor; `inverse` guesses the inverse Hessian."""

    columns: Conditioned
    beta: Array
    reach: Array
    effort: Effort
    inverse: Array | None = None
    value: Evaluation | None = None  # The loss at `beta`, if it is known already.
    theta: float = np.inf  # A negative binomial's.

    def moved(self, beta: Array) -> "Start":
        return replace(self, beta=beta, inverse=None, value=None)


def start_for(design: Design, likelihood: Likelihood) -> Start:
    size = design.source.size
    enough = max(_SAMPLE_ROWS, 300 * design.width, size // 32 if isinstance(design.source, Rows) else 0)
    sample_rows = max(min(size // 12, enough), _FEWEST_SAMPLE_ROWS, 30 * design.width)
    if size >= 3 * sample_rows:
        return _from_sample(design, likelihood, design.source.sample(sample_rows))
    columns, gram, *_ = conditioned(design)
    return Start(columns, *first_guess(columns.design, likelihood, gram, reach_of(columns.design)), EXACT)


def _from_sample(design: Design, likelihood: Likelihood, rows: Rows) -> Start:
    columns, sample = Conditioned.unchanged(design), design.on(rows)
    gram = sample.total(gram_of)
    if not (is_typical := is_sound(sample, gram)):
        columns = conditioned(design)[0]  # A rare level may just be missing from the sample, so all the rows decide.
        design, sample = columns.design, columns.design.on(rows)
        gram = sample.total(gram_of)
        is_typical = is_sound(sample, gram)
    sizes, effort = reach_of(sample if is_typical else design), _effort(design.source, likelihood)
    beta, reach = first_guess(sample, likelihood, gram, sizes)
    sampled, whole = Objective(sample, likelihood), Objective(design, likelihood)
    fitted, guessed_loss = sample_fit(in_single_precision(sampled, sizes) if is_typical else sampled, beta, reach)
    del sample, sampled  # To make room for the passes over all the rows.
    if fitted and is_typical and isinstance(design.source, Rows):
        beta = refined(in_single_precision(whole, sizes), fitted, reach, effort.tolerance)
    elif fitted:
        beta = fitted.beta
    # An extreme row outside the sample can make its fit a worse start than none, or an impossible one.
    if (value := whole(beta, True)).loss < 2 * guessed_loss:
        return Start(columns, beta, reach, effort, value=value)
    return Start(columns, *first_guess(design, likelihood, design.total(gram_of), sizes), effort)


def _effort(source: RowSource, likelihood: Likelihood) -> Effort:
    if isinstance(source, Rows):
        return EXACT_ON_MANY_ROWS if source.size < 500_000 else EXACT_ON_MOST_ROWS
    # Reading partitions dwarfs a Hessian, so each pass has one. Only a canonical link's steps square the error.
    canonical = (("Binomial", "logit"), ("Poisson", "log"))
    if isinstance(likelihood, Glm) and (type(likelihood.family).__name__, likelihood.link) not in canonical:
        return Effort(tolerance=2e-8)
    return Effort(EXACT_ON_MANY_ROWS.tolerance)


def resumed(like: Estimate, rows: RowSource) -> Start | None:
    """A start from a fit to overlapping rows; None unless these rows decide every coefficient for themselves."""
    if like.root is None or like.separation or like.likelihood.has_units:
        return None
    sample = like.design.on(rows.sample(max(8192, 30 * like.design.width)))
    if not is_sound(sample, sample.total(gram_of)):
        return None
    reach = np.tile(reach_of(sample), like.likelihood.equations)
    inverse = like.root @ like.root.T * (response_sums(like.design.source).weight / response_sums(rows).weight)
    effort = FOR_PREDICTION if isinstance(rows, Rows) else FOR_PREDICTION_ON_PARTITIONS
    columns = replace(like.columns, design=like.design.on(rows))
    return Start(columns, like.beta, reach, effort, inverse, theta=like.theta or np.inf)
