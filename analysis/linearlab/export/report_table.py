"""A table that is ready for every format."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from linearlab.saved import Model


@dataclass(frozen=True, eq=False, repr=False)
class ReportTable:
    """A table twice over: `numbers` in full for a spreadsheet, and `text` as a paper prints it.

    `estimates` is what a chart of it is drawn from, and `method` its sentence for the methods paragraph.
    """

    title: str
    note: str
    numbers: pd.DataFrame
    text: pd.DataFrame
    estimates: pd.DataFrame | None = None
    method: str = ""

    def __repr__(self) -> str:
        return f"{self.title}\n{self.text.rename_axis(None).to_string()}\n{self.note}\n"


def joined(*notes: str) -> str:
    return " ".join(filter(None, notes))


def estimate_columns(table: pd.DataFrame, model: Model, ratio: str | None) -> pd.DataFrame:
    """Estimate, interval and p under readable headings; exponentiated, if `ratio` names what they then are."""
    level = f"{model.spec.confidence * 100:g}%"
    with np.errstate(over="ignore"):
        ends = table[["estimate", "conf_low", "conf_high"]].astype(float).pipe(np.exp if ratio else np.positive)
    ends = ends.set_axis([ratio or "Estimate", f"{level} low", f"{level} high"], axis=1)
    return ends.assign(p=table["p_value"]).rename_axis("Term")
