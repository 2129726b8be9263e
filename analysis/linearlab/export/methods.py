"""The methods paragraph of a paper, and the versions of the software."""

import platform
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import version

import numpy as np

from linearlab.findings import counted, listed, quoted
from linearlab.fitting import Fit
from linearlab.inference.covariance import BOOTSTRAP_ROWS
from linearlab.model.decision import Policy
from linearlab.preparation.expression import parse_expression
from linearlab.preparation.extending import ancestors_of, step_order
from linearlab.preparation.steps import row_rules
from linearlab.presentation import wording
from linearlab.thresholds.rules import percent
from linearlab.validation.held_out import folds_of

_LIBRARIES = {
    "linearlab": "Linear Lab",
    "statsmodels": "statsmodels",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "pandas": "pandas",
}
_ROLES = {
    "weights": "Rows were weighted by {}.",
    "frequency": "Each row was counted as often as {} says.",
    "trials": "The number of trials was {}.",
    "exposure": "The logarithm of {} was the offset.",
    "offset": "{} entered as an offset.",
}
_PARTLY_PROFILED = "Those of the separated terms are from the profile penalised likelihood, with no robust correction."
_SOLVERS = {
    "gd": "gradient descent",
    "sgd": "mini-batch stochastic gradient descent",
    "steepest": "steepest descent with a line search",
    "cg": "conjugate gradients",
    "newton": "Newton's method",
    "bfgs": "BFGS",
}
_REBALANCING = {
    "weights": "class weights",
    "undersample": "undersampling",
    "oversample": "oversampling",
    "smote": "SMOTE",
}


def versions() -> dict[str, str]:
    return {title: version(name) for name, title in _LIBRARIES.items()} | {"Python": platform.python_version()}


def methods(fit: Fit) -> str:
    parts = (_model, _terms, _steps, _rows, _estimation, _inference, _threshold)
    software = "The model was fitted by Linear Lab {Linear Lab}, on Python {Python}."
    if fit.covariance.factor is not None:
        software = (
            "Linear Lab {Linear Lab} found the estimates, their covariance and any profile intervals, and statsmodels "
            "{statsmodels} the Wald tests and intervals, on Python {Python}."
        )
    return " ".join([*(sentence for part in parts for sentence in part(fit)), software.format_map(versions())])


def _model(fit: Fit) -> Iterator[str]:
    response, title = fit.problem.response, wording.model_name(fit.model)
    subject = f"the logarithm of {response.column}" if response.log else response.column
    if response.is_binary:
        subject += f" ({response.event} against {response.classes[0]})"
    elif response.classes:
        subject += f" ({len(response.classes)} classes, with {response.classes[0]} as the reference)"
    yield f"We modelled {subject} by {title}."


def _terms(fit: Fit) -> Iterator[str]:
    encoding = fit.problem.encoding
    names, interactions = [], []
    for term in encoding.terms:
        variable = term.variables[0] if term.variables else None
        if len(term.variables) > 1:
            interactions.append(" with ".join(v.column if v.function == "C" else str(v) for v in term.variables))
        elif variable and variable.function == "C":
            factor = encoding.factors[variable.column]
            reference = "" if term.full[0] else f" (reference {factor.levels[factor.reference]})"
            names.append(variable.column + reference)
        elif variable and variable.size:
            names.append(f"{variable.column} (a natural cubic spline with {variable.size} degrees of freedom)")
        elif variable and variable.function != "missing":
            names.append(encoding.term_name(term))
    names += [f"the interaction of {name}" for name in interactions]
    if names:
        yield f"The {'terms were' if names[1:] else 'one term was'} {listed(names)}."
    if fit.spec.interest:
        yield f"The predictor of interest was {fit.spec.interest}."
    if not (names and encoding.intercept):
        yield "The model had an intercept only." if encoding.intercept else "The model had no intercept."
    is_rate = getattr(fit.estimate.likelihood, "exposure_power", 0)
    roles = _ROLES | ({"exposure": "The response was taken per unit of {0}, and weighted by {0}."} if is_rate else {})
    yield from (roles[role].format(column) for role, column in fit.spec.roles.items() if role in roles)


def _steps(fit: Fit) -> Iterator[str]:
    preparation = fit.table.preparation
    used = [fit.problem.response.column, *fit.problem.encoding.predictors, *fit.spec.roles.values()]
    used += [name for text in preparation.where for name in parse_expression(text, fit.table.frame.columns).columns]
    needed = {each for name in (*used, *preparation.filters) for each in ancestors_of(name, preparation)}
    for name in (name for name in step_order(preparation) if name in needed):
        if text := preparation.derived.get(name):
            yield f"We derived {name} as {text}{', with bands closed on the left' * ('cut(' in text.lower())}."
        groups = defaultdict(list)
        for value, label in preparation.labels.get(name, {}).items():
            groups[label].append(value)
        if changes := [f"{listed(values)} as {label}" for label, values in groups.items() if values != [label]]:
            yield f"In {name}, we labelled {'; '.join(changes)}."


def _rows(fit: Fit) -> Iterator[str]:
    figures = fit.statistics
    if rules := [rule.replace("'", "", 2 * rule.startswith("'")) for rule in row_rules(fit.table.preparation)]:
        yield f"We kept the rows where {listed(rules)}."
    events = f" with {counted(figures['events'], 'event')}" if "events" in figures else ""
    reasons = [f"{reason} ({count:,})" for reason, count in fit.problem.lost.items()]
    lost = f", after excluding rows where {' or '.join(reasons)}" if reasons else ""
    yield f"The model was fitted to {counted(figures['n'], 'observation')}{events}{lost}."
    if fit.spec.missing == "fill":
        yield "Missing numbers were set to the median and given an indicator, and missing labels formed a level."
    if pooled := [name for name in fit.table.preparation.pooled if name in fit.problem.encoding.factors]:
        yield f"Some levels of {listed(pooled)} were pooled."


def _estimation(fit: Fit) -> Iterator[str]:
    spec, estimate = fit.spec, fit.estimate
    if estimate.discriminant:
        priors = listed([wording.number(prior) for prior in estimate.discriminant.priors])
        yield f"The classes shared one covariance matrix, and their prior probabilities were {priors}."
        if shrinkage := estimate.discriminant.shrinkage:
            yield f"That matrix was singular or nearly so, and was shrunk {shrinkage:.0%} of the way to its diagonal."
    elif estimate.path:
        how = (
            "was fixed at"
            if spec.penalty
            else f"with the least deviance in {estimate.path.folds}-fold cross-validation was"
        )
        yield f"The penalty {how} {wording.number(estimate.path.penalty)}, on standardised terms."
        if spec.method == "elastic_net":
            yield f"The lasso's share of it was {spec.lasso_share:g}."
    elif estimate.is_firth:
        cause = ", because the data showed separation" if estimate.separation else ""
        yield f"Coefficients were estimated by Firth's penalised likelihood{cause}."
    elif spec.method != "lad":
        yield f"Coefficients were estimated by {fit.model.kind.estimator(spec)}."
    if fit.model.mean_equation:
        yield "As the scatter was uneven, means were predicted by a Poisson quasi-likelihood fit of the same terms."
    elif fit.model.equation.smearing != 1:
        yield "Means were predicted with Duan's smearing factor."
    if spec.solver:
        yield f"The solver was {_SOLVERS[spec.solver]}."
    if spec.rebalance:
        yield f"Training used {_REBALANCING[spec.rebalance]}, and probabilities were restored to the real prevalence."
    if estimate.theta is not None and np.isfinite(estimate.theta):
        yield f"The shape parameter theta was estimated at {wording.number(estimate.theta)}."
    if estimate.has_infinite:
        yield "The data showed separation, so some estimates are infinite."
    if aliased := list(fit.coefficients.index[estimate.is_aliased]):
        yield f"The redundant {'terms' if aliased[1:] else 'term'} {quoted(aliased)} could not be estimated."


def errors_note(fit: Fit) -> str:
    """A table's footnote."""
    if fit.covariance.factor is None:
        return "This method has no valid standard errors."
    errors, is_profiled = _errors(fit) or "Standard errors were classical.", _profiled(fit)
    if is_profiled.all():
        return f"Estimates are Firth's. Intervals, z and p are from {_basis(fit)}, not from the standard errors."
    aside = f" {_PARTLY_PROFILED}" * bool(is_profiled.any())
    return f"{errors} Intervals and p-values are based on {_basis(fit)}.{aside}"


def _errors(fit: Fit) -> str:
    spec, covariance = fit.spec, fit.covariance
    if spec.method == "lad":
        source = "a random-weight bootstrap" if covariance.n <= BOOTSTRAP_ROWS else "Powell's sandwich estimator"
        return f"Standard errors came from {source}."
    if spec.cluster:
        return f"Standard errors were clustered by {spec.cluster} ({counted(covariance.clusters or 0, 'cluster')})."
    if spec.cov:
        return f"Standard errors were heteroscedasticity-consistent ({spec.cov})."
    if fit.model.kind.family.has_dispersion and not spec.is_least_squares:
        return f"The dispersion, from Pearson's statistic, was {wording.number(covariance.dispersion or 0)}."
    return ""


def _profiled(fit: Fit) -> np.ndarray:
    return fit.inference.needs_profile(fit.estimate.contrasts[~fit.estimate.is_aliased])


def _basis(fit: Fit) -> str:
    if _profiled(fit).all():
        return "the profile penalised likelihood"
    df = fit.covariance.df
    return "Wald statistics" if df is None else f"the t distribution with {counted(df, 'degree')} of freedom"


def _inference(fit: Fit) -> Iterator[str]:
    spec, ratio = fit.spec, wording.ratio_name(fit.model)
    if fit.covariance.factor is None:
        yield "No standard errors or tests are reported, as the usual ones do not hold for this method."
        return
    yield from filter(None, [_errors(fit)])
    yield (
        f"We report {f'{ratio.lower()}s' if ratio else 'coefficients'} with {spec.confidence * 100:g}% confidence "
        f"intervals and two-sided p-values, based on {_basis(fit)}, without adjustment for multiple comparisons "
        "unless stated."
    )
    is_profiled = _profiled(fit)
    if is_profiled.any() and not is_profiled.all():
        yield _PARTLY_PROFILED
    if fit.estimate.is_firth and not spec.method and len(fit.problem.encoding.predictors) > 1:
        yield "Crude estimates are by maximum likelihood with Wald intervals, unless the predictor separates alone."


def _threshold(fit: Fit) -> Iterator[str]:
    decision = fit.decision
    if not (decision and (policy := decision.policy)):
        return
    yield f"Thresholds were judged on held-out rows: {_validation(fit, policy)}."
    if policy.recalibrate:
        yield "Probabilities were recalibrated on those rows by Platt's method."
    if policy.prevalence:
        yield f"Probabilities were adjusted to a prevalence of {percent(policy.prevalence)}."
    reason = decision.reason[:1].lower() + decision.reason[1:]
    yield f"Rows were flagged at a probability of {decision.threshold:.6g} or more{f': {reason}' if reason else '.'}"
    yield from filter(None, [decision.guarantee])


def _validation(fit: Fit, policy: Policy) -> str:
    if not fit.problem.is_in_memory:
        return "one row in five was scored by a fit to the others"
    if policy.test:
        return f"a separate test file, {policy.test}, which the model was not trained on"
    grouping = f"keeping each {policy.group} together" if policy.group else "stratified by class"
    if policy.frozen:
        split = f"the earlier half by {policy.time}" if policy.time else f"a random half, {grouping}"
        return f"the model above was trained on {split}, and scored the other half"
    count = len(folds_of(fit.table, fit.problem, policy).scored)
    if policy.time:
        return f"each of {counted(count, 'period')} of {policy.time} was scored by a fit to the earlier rows"
    return f"{count}-fold cross-validation, {grouping}"
