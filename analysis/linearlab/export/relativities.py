"""A multiplicative model as an actuary's rating table."""

import numpy as np
import pandas as pd

from linearlab.design.coding import numbers_of
from linearlab.export.report_table import estimate_columns
from linearlab.fitting import Fit
from linearlab.model.record import Coefficient
from linearlab.presentation.tables import term_table


def relativities(fit: Fit) -> pd.DataFrame:
    """The base, then each factor's levels with the reference at 1, beside the experience behind each level."""
    model, factors = fit.model, fit.problem.encoding.factors
    if model.mean_equation:  # The relativities must multiply out to the predictions.
        of_mean = [Coefficient(term=term, **row) for term, row in fit.of_mean.coefficients.to_dict("index").items()]
        model = model.model_copy(update={"terms": tuple(of_mean), "equation": model.mean_equation})
    terms = term_table(model)
    is_base = terms["column"] == ""
    terms.loc[terms["is_reference"].astype(bool), "estimate"] = 0.0
    terms.loc[is_base, ["estimate", "conf_low", "conf_high"]] += np.log(model.equation.smearing)
    volumes = {column: _volumes(fit, column) for column in factors}
    records: list[dict] = []
    for label, row in terms.iterrows():
        column = row["column"]
        if row["form"] != "C":
            records.append({"Level": f"per unit of {label}" if column else "reference levels, numbers at 0"})
        elif row["is_reference"]:
            level = str(factors[column].levels[factors[column].reference])
            records.append({"Level": f"{level} (reference)"} | volumes[column][level])
        else:
            records.append({"Level": row["level"]} | volumes[column][row["level"]])
    levels, estimates = pd.DataFrame(records), estimate_columns(terms, model, "Relativity").reset_index(drop=True)
    table = pd.concat([levels["Level"], estimates, levels.drop(columns="Level")], axis=1)
    return table.set_axis(pd.Index(terms["column"].mask(is_base, "Base"), name="Factor"))


def _volumes(fit: Fit, column: str) -> dict[str, dict[str, float]]:
    """Each level's rows, and its total exposure and weight."""
    problem, totals = fit.problem, {}
    levels = problem.encoding.factors[column].levels
    if problem.is_in_memory:
        codes, counts = problem.rows.codes[column], problem.rows.counts
        totals["Rows"] = np.bincount(codes, counts, len(levels))
        for name in filter(None, [fit.spec.exposure, fit.spec.weights]):
            amounts = numbers_of(fit.table.frame[name])[problem.positions]
            totals[f"Total {name}"] = np.bincount(codes, counts * amounts, len(levels))
    return {str(level): {name: sums[at] for name, sums in totals.items()} for at, level in enumerate(levels)}
