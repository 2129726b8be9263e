"""Fits by one of the descent solvers, and measures each of its steps against the exact solution."""

from dataclasses import replace

import numpy as np
import pandas as pd

from linearlab.design.problem import Problem
from linearlab.findings import InputError
from linearlab.fitting.rebalance import rebalanced
from linearlab.solvers.descent import Descent
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.lad import residuals_of
from linearlab.solvers.loss_surface import LossSurface


class DescentFailed(InputError):
    """The solver did not reach the optimum, so there is no fit. `trace` shows how far it got."""

    def __init__(self, message: str, trace: pd.DataFrame | None = None) -> None:
        super().__init__(message)
        self.trace = trace


def descended(problem: Problem, exact: Estimate) -> tuple[Estimate, pd.DataFrame]:
    spec, surface = problem.spec, surface_of(problem, exact)
    run = surface.descend(str(spec.solver), spec.rate, spec.start, spec.iterations, spec.scaling)
    trace = trace_of(surface, run)
    if run.outcome != "converged":
        raise DescentFailed(run.explanation, trace)
    beta, deviance = run.points[-1], 2 * run.losses[-1] * surface.weight
    if surface.is_absolute:
        deviance = np.abs(residuals_of(exact.design, beta)) @ problem.rows.weights
    return replace(exact, beta=beta, deviance=float(deviance)), trace


def surface_of(problem: Problem, exact: Estimate) -> LossSurface:
    if problem.spec.rebalance:
        problem = rebalanced(problem)
    columns = replace(exact.columns, design=exact.design.on(problem.rows))
    return LossSurface(replace(exact, columns=columns), is_absolute=problem.spec.method == "lad")


def trace_of(surface: LossSurface, run: Descent) -> pd.DataFrame:
    """One row for the start and one for each iteration."""
    columns = {"loss": run.losses, "seconds": run.seconds, "distance": surface.distances(run.points)}
    return pd.DataFrame(columns).rename_axis("iteration")
