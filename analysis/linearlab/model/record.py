"""What a saved model holds."""

from typing import Literal, Self

import pandas as pd
from pydantic import model_validator

from linearlab.design.response import Response
from linearlab.findings import Finding
from linearlab.model.decision import Decision
from linearlab.model.equation import Equation
from linearlab.model.new_rows import needed_columns
from linearlab.model.training import Training
from linearlab.models import ModelKind, kind_of_model
from linearlab.preparation import Kind, Preparation
from linearlab.preparation.conforming import source_kinds
from linearlab.spec import Record, Spec

FORMAT = 3
COLUMNS = ["estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]


class Coefficient(Record):
    term: str
    estimate: float
    std_error: float
    statistic: float
    p_value: float
    conf_low: float
    conf_high: float


class ModelRecord(Record):
    """All that scoring and reporting need, and no data rows."""

    linearlab_format: Literal[3]
    spec: Spec
    response: Response
    terms: tuple[Coefficient, ...]
    statistics: dict[str, int | float]
    findings: tuple[Finding, ...] = ()
    decision: Decision | None = None
    preparation: Preparation
    equation: Equation
    # For log(y) with uneven scatter, the equation of the mean of y, in the same columns.
    mean_equation: Equation | None = None
    training: Training

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        encoding, coefficients = self.equation.encoding, self.equation.coefficients
        if len(coefficients) != max(len(self.response.classes) - 1, 1) or len(self.terms) != coefficients.size:
            raise ValueError("the coefficients do not match the response and its terms")
        if len(self.response.classes) == 1 or "n" not in self.statistics:
            raise ValueError("the response or the statistics are incomplete")
        if self.mean_equation and (self.mean_equation.encoding, self.mean_equation.coefficients.shape) != (
            encoding,
            coefficients.shape,
        ):
            raise ValueError("the equation of the mean has other terms")
        shares = {name: len(shares) for name, shares in self.training.levels.items()}
        if (
            self.training.column_means.shape != self.equation.centre.shape
            or self.training.numbers.keys() != set(encoding.numbers)
            or any(len(s.shares) != len(s.edges) + 1 for s in self.training.numbers.values())
            or shares != {name: len(factor.levels) for name, factor in encoding.factors.items()}
        ):
            raise ValueError("the summary of the training data does not match the terms")
        return self

    @property
    def coefficients(self) -> pd.DataFrame:
        """One row for each term, on the link scale."""
        return pd.DataFrame([dict(row) for row in self.terms]).set_index("term")

    @property
    def kind(self) -> ModelKind:
        return kind_of_model(self.spec.model)

    @property
    def is_firth(self) -> bool:
        is_separated = any(finding.code == "separation" for finding in self.findings)
        return self.spec.method == "firth" or (is_separated and "firth" in self.kind.methods(self.spec.link))

    @property
    def is_exact(self) -> bool:
        """Whether the residuals, and so the errors, are rounding noise."""
        return any(finding.code == "exact_fit" for finding in self.findings)

    @property
    def has_infinite(self) -> bool:
        return any(finding.code == "separation" for finding in self.findings) and not self.is_firth

    @property
    def recalibration(self) -> float:
        """How many times its coefficient a term moves the log odds that `predict` gives."""
        return self.decision.slope if self.decision and self.equation.link == "logit" else 1.0

    @property
    def columns(self) -> dict[str, Kind]:
        """The columns that `predict` needs, and what each holds."""
        return source_kinds(needed_columns(self.spec, self.equation.encoding), self.preparation)
