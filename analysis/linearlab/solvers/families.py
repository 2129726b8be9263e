"""statsmodels' families and links, under the names that a Spec uses.

The binomial's three usual links are worked in logarithms here. statsmodels clips probabilities at 1e-16,
which flattens the loss of a badly misclassified row and so moves the estimates.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import entr, log_ndtr

from linearlab.kernel.rows import Array, ones
from linearlab.options import Link
from linearlab.solvers.likelihood import Glm, Pointwise
from linearlab.solvers.links import INVERSES
from linearlab.spec import BINOMIAL_MODELS, Spec

_LINKS = {
    "identity": "Identity",
    "log": "Log",
    "logit": "Logit",
    "probit": "Probit",
    "cloglog": "CLogLog",
    "inverse": "InversePower",
    "sqrt": "Sqrt",
}
_FAMILIES = {
    **dict.fromkeys(("linear", "gaussian"), "Gaussian"),
    **dict.fromkeys((*BINOMIAL_MODELS, "multinomial", "lda"), "Binomial"),
    **dict.fromkeys(("poisson", "quasipoisson", "negative_binomial"), "Poisson"),
    "gamma": "Gamma",
    "inverse_gaussian": "InverseGaussian",
    "tweedie": "Tweedie",
}
_TINY = 1e-300


def glm_of(spec: Spec, theta: float = np.inf) -> Glm:
    """The likelihood of a Spec. A negative binomial with infinite `theta` is the Poisson."""
    from statsmodels.genmod import families  # A second to import, which scoring can spare.

    name, link = _FAMILIES[spec.model], spec.link_name
    options: dict[str, Any] = {"var_power": spec.power} if name == "Tweedie" else {}
    if np.isfinite(theta):
        name, options = "NegativeBinomial", {"alpha": 1 / theta}
    has_units = link in ("identity", "inverse", "sqrt")
    family = getattr(families, name)(link=getattr(families.links, _LINKS[link])(), check_link=False, **options)
    general = partial(_general, family, link, mean_range(spec))
    return Glm(
        family,
        link,
        formulas=_squares if spec.is_least_squares else _TAILORED.get(link, general),
        is_bounded=has_units or (name, link) == ("Binomial", "log"),
        can_separate=name not in ("Gaussian", "Gamma", "InverseGaussian") and not has_units,
        has_units=has_units,
        separates_upward=link in _TAILORED,
    )


def of_one_sign(glm: Glm, sign: float) -> Glm:
    """With only means of this sign possible, so that no step of an inverse link can jump its pole."""
    return replace(glm, formulas=partial(_general, glm.family, glm.link, (-np.inf, 0.0) if sign < 0 else (0.0, np.inf)))


def estimates_dispersion(spec: Spec) -> bool:
    return spec.model not in ("logistic", "binomial", "multinomial", "lda", "poisson", "negative_binomial")


def mean_range(spec: Spec) -> tuple[float, float]:
    """The open interval in which the mean must lie."""
    name = _FAMILIES[spec.model]
    return -np.inf if name == "Gaussian" else 0.0, 1.0 if name == "Binomial" else np.inf


def _general(family: Any, link: Link, bounds: tuple[float, float], y: Array, eta: Array) -> Pointwise:
    mean = INVERSES[link].mean(np.maximum(eta, -300) if link == "log" else eta)
    slope = mean if link == "log" else INVERSES[link].slope(eta)
    variance = family.variance(mean)
    loss = family._resid_dev(y, mean) / 2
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
