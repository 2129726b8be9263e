"""Amounts with exact zeros: a Poisson number of Gamma claims."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import gammainc, gammaln, xlogy

from linearlab.design.problem import Problem
from linearlab.kernel.rows import Array, Rows
from linearlab.models.kind import POSITIVE_LINKS, ModelKind
from linearlab.registry import USUAL_OPTIONS
from linearlab.solvers.families import Family, glm_of
from linearlab.solvers.likelihood import Glm

_MOST_CLAIMS = 400


def _cdf(family: Any, rows: Rows, mean: Array, scale: Array) -> tuple[Array, Array] | None:
    y, power = rows.y, family.var_power
    rate, shape = mean ** (2 - power) / (scale * (2 - power)), (2 - power) / (power - 1)
    if (most := int(rate.max() + 8 * np.sqrt(rate.max()) + 8)) > _MOST_CLAIMS:
        return None
    size = scale * (power - 1) * mean ** (power - 1)
    claims = np.arange(1, most + 1)[:, None]
    chances = np.exp(xlogy(claims, rate) - rate - gammaln(claims + 1))
    up_to = np.exp(-rate) + np.sum(chances * gammainc(claims * shape, y / size), axis=0)
    return np.where(y > 0, up_to, 0), up_to


@dataclass(frozen=True, kw_only=True, eq=False)
class _Tweedie(ModelKind):
    def likelihood(self, problem: Problem) -> Glm:
        """The rate weighted by exposure is the total, with the usual offset, weighted by exposure^(power - 1)."""
        spec, power = problem.spec, problem.spec.power or 0.0
        glm = glm_of(self.family, self.support, spec.link_name, var_power=power)
        return replace(glm, exposure_power=power - 1) if spec.exposure else glm


TWEEDIE = _Tweedie(
    name="tweedie",
    adjective="Tweedie",
    links=POSITIVE_LINKS,
    support="nonnegative",
    family=Family("Tweedie", cdf=_cdf, has_dispersion=True),
    options=USUAL_OPTIONS | {"power"},
    accumulates=True,
)
