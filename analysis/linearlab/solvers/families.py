"""The Family record, and the likelihood that it makes with a link.

statsmodels gives each family's variance and deviance. The binomial's three usual links are worked in logarithms here,
as statsmodels clips probabilities at 1e-16, which flattens the loss of a badly misclassified row.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import entr, log_ndtr

from linearlab.kernel.rows import Array, Rows, ones
from linearlab.options import Link
from linearlab.registry import Support
from linearlab.solvers.likelihood import Glm, Pointwise
from linearlab.solvers.links import INVERSES

_LINKS = {
    "identity": "Identity",
    "log": "Log",
    "logit": "Logit",
    "probit": "Probit",
    "cloglog": "CLogLog",
    "inverse": "InversePower",
    "sqrt": "Sqrt",
}
_TINY = 1e-300


@dataclass(frozen=True)
class Family:
    """`name` is that of statsmodels' class, an instance of which is the first argument of each function."""

    name: str
    # The saturated model's log-likelihood of some rows, at a scale. A quasi-family has none.
    saturated: Callable[[Any, float, Rows], float] | None = None
    # The chances of a response below each row's and of one up to it, for the rows' means and dispersions.
    cdf: Callable[[Any, Rows, Array, Array], tuple[Array, Array] | None] | None = None
    has_dispersion: bool = False
    is_discrete: bool = False
    # Whether a standardised residual has the same distribution at every mean.
    has_one_shape: bool = False
    # Whether R's likelihood reads weights as precisions, and not as copies of a row.
    weighs_precision: bool = False


def saturated_by_statsmodels(family: Any, scale: float, rows: Rows) -> float:
    return float(np.sum(rows.weights * family.loglike_obs(rows.y, rows.y, scale=scale)))


def glm_of(family: Family, support: Support, link: Link, **parameters: float) -> Glm:
    from statsmodels.genmod import families  # A second to import, which scoring can spare.

    theirs = getattr(families, family.name)(
        link=getattr(families.links, _LINKS[link])(), check_link=False, **parameters
    )
    has_units = link in ("identity", "inverse", "sqrt")
    general = partial(_general, theirs, link, mean_range(support))
    return Glm(
        theirs,
        link,
        formulas=_squares if (family.name, link) == ("Gaussian", "identity") else _TAILORED.get(link, general),
        is_bounded=has_units or (support, link) == ("unit", "log"),
        can_separate=support in ("nonnegative", "unit") and not has_units,
        has_units=has_units,
        separates_upward=link in _TAILORED,
    )


def of_one_sign(glm: Glm, sign: float) -> Glm:
    """With only means of this sign possible, so that no step of an inverse link can jump its pole."""
    return replace(glm, formulas=partial(_general, glm.family, glm.link, (-np.inf, 0.0) if sign < 0 else (0.0, np.inf)))


def mean_range(support: Support) -> tuple[float, float]:
    """The open interval in which the mean must lie."""
    return -np.inf if support == "real" else 0.0, 1.0 if support == "unit" else np.inf


def _general(family: Any, link: Link, bounds: tuple[float, float], y: Array, eta: Array) -> Pointwise:
    mean = INVERSES[link].mean(np.maximum(eta, -300) if link == "log" else eta)
    slope = mean if link == "log" else INVERSES[link].slope(eta)
    variance = family.variance(mean)
    loss = np.square(family.resid_dev(y, mean)) / 2
    if len(y) and not (bounds[0] < (eta if link == "sqrt" else mean).min() and mean.max() < bounds[1]):
        loss = loss + np.inf
    factor = slope / variance
    return Pointwise(mean, variance, loss, factor * (y - mean), factor * slope)


def _squares(y: Array, eta: Array) -> Pointwise:
    residuals = y - eta
    return Pointwise(eta, ones(len(y)), residuals * residuals / 2, residuals, ones(len(y)))


def _logit(y: Array, eta: Array) -> Pointwise:
    odds = np.exp(np.minimum(eta, 600))
    total = odds + 1
    mean = odds / total
    variance = mean / total + _TINY
    loss = np.maximum(np.log(total), eta) - y * eta
    return Pointwise(mean, variance, _less_entropy(loss, y), y - mean, variance)


def _probit(y: Array, eta: Array) -> Pointwise:
    tail = log_ndtr(-np.abs(eta))
    body = np.log1p(-np.exp(tail))
    log_slope = -(eta**2 + np.log(2 * np.pi)) / 2
    return _from_logs(y, np.where(eta > 0, body, tail), np.where(eta > 0, tail, body), log_slope)


def _cloglog(y: Array, eta: Array) -> Pointwise:
    hazard = np.exp(np.minimum(eta, 300))
    return _from_logs(y, np.where(eta < -30, eta, np.log(-np.expm1(-hazard))), -hazard, eta - hazard)


def _from_logs(y: Array, log_yes: Array, log_no: Array, log_slope: Array) -> Pointwise:
    up, down = np.exp(log_slope - log_yes), np.exp(log_slope - log_no)
    loss = _less_entropy(-y * log_yes - (1 - y) * log_no, y)
    return Pointwise(np.exp(log_yes), np.exp(log_yes + log_no) + _TINY, loss, y * up - (1 - y) * down, up * down)


def _less_entropy(cross_entropy: Array, y: Array) -> Array:
    """Shares have an entropy of their own, which the deviance leaves out; class codes have none."""
    return cross_entropy - entr(y) - entr(1 - y) if y.dtype.kind == "f" else cross_entropy


_TAILORED: dict[str, Callable[[Array, Array], Pointwise]] = {"logit": _logit, "probit": _probit, "cloglog": _cloglog}
