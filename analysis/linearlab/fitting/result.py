"""The Fit record, and the functions that make one."""

from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any

import pandas as pd

from linearlab.design.problem import Problem, prepare
from linearlab.findings import Finding, InputError, unknown
from linearlab.fitting.assembly import equation_of, for_the_mean
from linearlab.fitting.estimation import estimate
from linearlab.fitting.fit_findings import remarks
from linearlab.fitting.optimism import RESAMPLES, Progress, validate
from linearlab.fitting.traced_descent import descended
from linearlab.inference import means
from linearlab.inference.contrasts import Inference, as_frame
from linearlab.inference.covariance import Covariance, covariance_of
from linearlab.inference.effect_curve import effect_curve
from linearlab.inference.effects import marginal_effects
from linearlab.inference.joint import joint_tests
from linearlab.inference.residuals import row_table
from linearlab.inference.results import labelled_results
from linearlab.inference.standardised import standardised
from linearlab.inference.statistics import model_statistics
from linearlab.inference.within_levels import effects_within_levels
from linearlab.kernel.rows import Rows
from linearlab.kernel.threads import one_blas_thread
from linearlab.model.decision import Decision
from linearlab.model.equation import Equation
from linearlab.model.new_data import Data
from linearlab.model.record import Coefficient
from linearlab.model.training import summarise
from linearlab.options import Adjustment
from linearlab.preparation import Table, as_table
from linearlab.saved import FORMAT, Model
from linearlab.solvers.estimate import Estimate
from linearlab.spec import Spec


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A fitted model beside its data. Each table is computed when it is first asked for."""

    table: Table
    problem: Problem
    estimate: Estimate
    covariance: Covariance
    trace: pd.DataFrame | None = None
    # The Model of the same fit, with a threshold. Its tables need not be made again.
    decided: Model | None = None

    @property
    def spec(self) -> Spec:
        return self.problem.spec

    @property
    def decision(self) -> Decision | None:
        return self.decided.decision if self.decided else None

    @cached_property
    def inference(self) -> Inference:
        return Inference(self.problem, self.estimate, self.covariance)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """One row for each term, on the link scale."""
        if self.decided:
            return self.decided.coefficients
        return as_frame(self.inference.coefficients(), self.inference.kind.parameter_names(self.problem))

    @property
    def results(self) -> Any:
        """statsmodels' results object, labelled as `coefficients` is. Each call gives a new one."""
        return labelled_results(self.inference, self.table.frame.index, self.statistics)

    @cached_property
    def statistics(self) -> dict[str, float]:
        return (
            self.decided.statistics if self.decided else model_statistics(self.problem, self.estimate, self.covariance)
        )

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """What was noticed in fitting, and the table's warnings about the columns in use."""
        if self.decided:
            return self.decided.findings
        used = {self.problem.response.column, *self.problem.encoding.predictors, *self.spec.roles.values()}
        warnings = [
            f for f in self.table.findings if f.severity == "warning" and (not f.columns or used & {*f.columns})
        ]
        noticed = remarks(self.inference, self.statistics, is_retransformed=self.of_mean is not self)
        return (*warnings, *self.problem.findings, *noticed)

    @property
    def of_mean(self) -> "Fit":
        """The fit that predicts means: this one, or for log(y) with uneven scatter, one to y itself."""
        return self._retransformed or self

    @cached_property
    def _retransformed(self) -> "Fit | None":
        problem, found = for_the_mean(self.problem, self.estimate)
        return None if found is self.estimate else Fit(self.table, problem, found, covariance_of(problem, found))

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Fitted values, residuals, leverage and Cook's distance for each row used."""
        if len(self.problem.response.classes) > 2:
            raise InputError("A model of three or more classes has no residuals. Use predict() for its probabilities.")
        return row_table(self.problem, self.estimate, self.covariance, self.table.frame.index)

    @cached_property
    def equation(self) -> Equation:
        return equation_of(self.problem, self.estimate, self.covariance)

    @cached_property
    @one_blas_thread()
    def model(self) -> Model:
        if self.decided:
            return self.decided
        source, coefficients = self.problem.source, self.coefficients
        return Model(
            linearlab_format=FORMAT,
            spec=self.spec,
            response=self.problem.response,
            terms=tuple(Coefficient(term=term, **row) for term, row in coefficients.to_dict("index").items()),
            statistics=self.statistics,
            findings=self.findings,
            preparation=self.table.preparation,
            equation=self.equation,
            mean_equation=self._retransformed and self._retransformed.equation,
            training=summarise(self.equation, source if isinstance(source, Rows) else source.sample(20_000)),
        )

    def marginal_effects(self) -> pd.DataFrame:
        """The average change in the prediction: for one unit more of a number, or a level against its reference."""
        return marginal_effects(self.of_mean.inference, self.of_mean.equation)

    def effect_curve(self, column: str, by: str | None = None) -> pd.DataFrame:
        """The average prediction, with its band, as one predictor runs over its range; for one unit of exposure."""
        for name in filter(None, [column, by]):
            if name not in self.problem.encoding.predictors:
                raise unknown("predictor", name, self.problem.encoding.predictors)
        return effect_curve(self.of_mean.inference, self.of_mean.equation, column, by)

    def joint_tests(self) -> pd.DataFrame:
        """A test of each term as a whole: df, statistic (F or chi-squared) and p_value."""
        return joint_tests(self.inference)

    def effects_within_levels(self) -> pd.DataFrame:
        """Each effect within each level of a factor that it interacts with, on the link scale."""
        return effects_within_levels(self.inference)

    def marginal_means(self, column: str) -> pd.DataFrame:
        """The adjusted mean of each level, on the link scale: other factors count equally, and numbers are average."""
        return means.marginal_means(self.inference, column)

    def pairwise(self, column: str, adjust: Adjustment = "tukey") -> pd.DataFrame:
        """The differences between those means, with p-values and intervals that allow for how many there are."""
        return means.pairwise(self.inference, column, adjust)

    def standardised(self) -> pd.DataFrame:
        """The coefficients per SD of their columns; for an amount with no link, in SDs of the response."""
        return standardised(self.inference, self.coefficients)

    def validate(self, resamples: int = RESAMPLES, seed: int = 0, progress: Progress | None = None) -> pd.DataFrame:
        """Discrimination and calibration, apparent and corrected for optimism. `progress` is told the share done."""
        return validate(self.problem, self.estimate, resamples, seed, progress)

    def __repr__(self) -> str:
        return repr(self.model)

    def _repr_html_(self) -> str:
        return self.model._repr_html_()

    def with_decision(self, decision: Decision) -> "Fit":
        return replace(self, decided=self.model.model_copy(update={"decision": decision}))

    def predict(self, data: Data, intervals: bool = False, **options: Any) -> pd.DataFrame:
        """See `Model.predict`."""
        return self.model.predict(data, intervals, **options)

    def save(self, path: str | PathLike[str]) -> None:
        self.model.save(path)


def fit(data: Data, formula: str, model: str = "linear", **options: Any) -> Fit:
    """Fit a model to a Table, a DataFrame or a file. The options are the fields of `Spec`."""
    spec = Spec.of(formula, model=model, **options)
    return fit_spec(as_table(data), spec)


@one_blas_thread()
def fit_spec(table: Table, spec: Spec) -> Fit:
    # Holding a shallow copy makes pandas copy on write, so later edits to the caller's frame cannot reach the fit.
    table = replace(table, frame=table.frame.copy(deep=False))
    return fit_problem(table, prepare(table, spec))


@one_blas_thread()
def fit_problem(table: Table, problem: Problem) -> Fit:
    found, trace = estimate(problem), None
    if problem.spec.solver:
        found, trace = descended(problem, found)
    return Fit(table, problem, found, covariance_of(problem, found), trace)
