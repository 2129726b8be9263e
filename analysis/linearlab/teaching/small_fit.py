"""A plain model of a fit's own columns, on few enough rows to be refitted while a slider moves."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from linearlab.design.layout import Layout
from linearlab.design.problem import Problem
from linearlab.findings import InputError
from linearlab.fitting.estimation import estimate, linear_predictors
from linearlab.fitting.traced_descent import surface_of
from linearlab.kernel.rows import Array, Rows
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.loss_surface import LossSurface
from linearlab.spec import Spec

MOST_ROWS = 5000
_MOST_COLUMNS = 300


@dataclass(frozen=True, eq=False)
class SmallFit:
    problem: Problem

    @classmethod
    def of(cls, problem: Problem, **options: Any) -> Self:
        """`options` replace the whole Spec. Of three or more classes, the commonest is set against the rest."""
        rows, response, width = problem.rows, problem.response, problem.encoding.width()
        if not problem.encoding.predictors or width > _MOST_COLUMNS:
            raise InputError(f"These pictures need from 1 to {_MOST_COLUMNS} predictor columns. Change the predictors.")
        if len(response.classes) > 2:
            commonest = np.bincount(rows.y).argmax()
            rows, event = replace(rows, y=(rows.y == commonest).astype(np.int8)), response.classes[commonest]
            response = response.model_copy(update={"classes": (f"not {event}", event)})
        spec = Spec.of(problem.spec.formula, **options)
        return cls(replace(problem, spec=spec, response=response, source=rows.sample(MOST_ROWS)))

    def changed(self, rows: Rows | None = None, **options: Any) -> Self:
        return type(self)(replace(self.problem, spec=self.problem.spec.changed(**options), source=rows or self.rows))

    @property
    def rows(self) -> Rows:
        return self.problem.rows

    @property
    def response(self) -> str:
        response = self.problem.response
        return f"{response.column} = {response.event}" if response.classes else response.name

    @cached_property
    def estimate(self) -> Estimate:
        return estimate(self.problem)

    @cached_property
    def unseparated(self) -> Self:
        """This model less the terms that separate the outcomes, so that its loss has a lowest point to descend to."""
        separation, encoding = self.estimate.separation, self.problem.encoding
        if not separation or len(encoding.terms) <= 1 + encoding.intercept:
            return self
        pulls = np.abs(self.estimate.written(separation.limits[0])) * self.matrix.std().to_numpy()
        culprit = encoding.terms[encoding.columns[pulls.argmax()].term]
        kept = encoding.keeping([term for term in encoding.terms if term != culprit])
        return type(self)(replace(self.problem, encoding=kept)).unseparated

    @property
    def terms(self) -> list[str]:
        return [self.problem.encoding.term_name(term) for term in self.problem.encoding.terms]

    @cached_property
    def surface(self) -> LossSurface:
        return surface_of(self.problem, self.estimate)

    @cached_property
    def eta(self) -> Array:
        """Each row's linear predictor."""
        return linear_predictors(self.estimate, self.rows)[0]

    @cached_property
    def coefficients(self) -> pd.Series:
        return pd.Series(self.estimate.written(self.estimate.beta), self.problem.encoding.labels)

    @cached_property
    def matrix(self) -> pd.DataFrame:
        """The design matrix, as the formula writes it."""
        encoding = self.problem.encoding
        return pd.DataFrame(Layout.of(encoding).block(self.rows).matrix(), columns=encoding.labels)

    @cached_property
    def strongest(self) -> list[str]:
        """The columns that vary, best to draw first: numbers before dummies, then by their effect on the predictor."""
        values = self.matrix.nunique()
        if not (values > 1).any():
            raise InputError("These pictures need a predictor that varies. Add one.")
        merits = pd.DataFrame({"rich": values > 2, "effect": self.coefficients.abs() * self.matrix.std()})
        return list(merits[values > 1].sort_values(["rich", "effect"], ascending=False).index)

    def mean(self, values: Array) -> Array:
        """The weighted mean over rows, along the last axis."""
        return np.asarray(values) @ self.rows.weights / self.rows.weights.sum()

    def centred(self, values: Array) -> Array:
        return np.asarray(values) - self.mean(values)

    def standardised(self, column: str) -> Array:
        centred = self.centred(self.matrix[column])
        return centred / np.sqrt(self.mean(centred**2))
