"""The Gaussian model with the inverse link, whose loss has a false optimum for each way its pole can cut the rows."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from linearlab.design.passes import Design
from linearlab.findings import InputError
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, response_sums, weighted
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.families import of_one_sign
from linearlab.solvers.likelihood import Glm
from linearlab.solvers.maximum_likelihood import NotConverged, maximum_likelihood
from linearlab.solvers.start import start_for


def best_of_either_sign(design: Design, likelihood: Glm) -> Estimate:
    """The better of two fits: one whose means all share the average's sign, and one that lets them differ.

    The second counts only if the rows beyond its pole have, on average, a response of the other sign too.
    """
    sign, fits = -1.0 if response_sums(design.source).mean < 0 else 1.0, []
    for each, failure in ((of_one_sign(likelihood, sign), InputError), (likelihood, NotConverged)):
        with suppress(failure):
            found = maximum_likelihood(start_for(design, each), each)
            if found.design.total(partial(_response_of_other_sign, found.beta, sign)) <= 0:
                fits.append(found)
    if not fits:
        raise NotConverged(likelihood)
    return replace(min(fits, key=lambda found: found.deviance), likelihood=likelihood)


def _response_of_other_sign(beta: Array, sign: float, block: Block) -> float:
    return sign * float(weighted(block.rows.y, block.rows.weights)[sign * block.predictor(beta) < 0].sum())
