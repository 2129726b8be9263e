"""Several models' estimates in one table, as Model 1, 2, 3."""

from collections.abc import Sequence

import pandas as pd

from linearlab.findings import InputError
from linearlab.fitting import Fit
from linearlab.presentation import wording
from linearlab.presentation.tables import statistics_table, term_table
from linearlab.saved import Model

_STATISTICS = (
    "n",
    "events",
    "clusters",
    "r_squared",
    "adj_r_squared",
    "deviance_explained",
    "log_likelihood",
    "aic",
    "bic",
)


def side_by_side(fits: Sequence[Fit | Model]) -> pd.DataFrame:
    """Text cells: each model's estimates or ratios with their intervals, then its size and fit. Nothing is refitted."""
    if not (isinstance(fits, Sequence) and fits and all(isinstance(fit, Fit | Model) for fit in fits)):
        raise InputError("There are no fits to set side by side. Give a list, as in side_by_side([first, second]).")
    models = {f"Model {at}": fit.model if isinstance(fit, Fit) else fit for at, fit in enumerate(fits, 1)}
    estimates = {name: _estimates(model) for name, model in models.items()}
    # Each column's levels stay together, whichever model brings them. The first model to have a term names it.
    terms = pd.concat(estimates.values()).groupby(level=0, sort=False).first()
    terms = terms.iloc[pd.factorize(terms["column"])[0].argsort(kind="stable")]
    top = pd.DataFrame({name: found["cell"].reindex(terms.index) for name, found in estimates.items()})
    about = pd.DataFrame({name: _about(model) for name, model in models.items()})
    order = ["Model", "Response", "Options", *(wording.STATISTIC_NAMES[name] for name in _STATISTICS)]
    table = pd.concat([about.loc[["Shown as"]], top.set_axis(terms["name"]), about.reindex(order).dropna(how="all")])
    return table.fillna("").rename_axis("Term")


def _estimates(model: Model) -> pd.DataFrame:
    terms = term_table(model).drop(columns="recalibrated", errors="ignore")
    ends = terms[["estimate", "conf_low", "conf_high"]].to_numpy(float)
    cells = [
        "reference" if is_reference else wording.estimate_text(model, row) or "not estimable"
        for row, is_reference in zip(ends, terms["is_reference"], strict=True)
    ]
    names = wording.term_names(model, terms.index)
    return pd.DataFrame({"cell": cells, "name": names, "column": terms["column"]}, terms.index)


def _about(model: Model) -> pd.Series:
    response, link = model.response, model.equation.link
    figures = wording.ratio_name(model) or ("Estimate" if link == "identity" else f"Estimate, {link} scale")
    has_intervals = model.coefficients["conf_low"].notna().any()
    said = {
        "Shown as": figures + f" ({model.spec.confidence * 100:g}% CI)" * int(has_intervals),
        "Model": wording.model_title(model),
        "Response": wording.response_name(model) + (f" = {response.event}" if response.is_binary else ""),
        "Options": "; ".join(wording.settings(model.spec)) or None,
    }
    return pd.concat([pd.Series(said), statistics_table(model)["Value"]])
