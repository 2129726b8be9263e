"""A two-class model at its threshold on labelled rows, as a whole and by segment."""

from typing import Any

import pandas as pd

from linearlab.findings import InputError
from linearlab.fitting import Fit
from linearlab.model.decision import Decision, Policy
from linearlab.model.new_data import Data, NewData
from linearlab.options import Period
from linearlab.saved import Model
from linearlab.thresholds.segments import Segments
from linearlab.thresholds.study import Study
from linearlab.validation.labelled import labelled_scores


def evaluate(
    model: Model | Fit, data: Data, by: str | None = None, *, period: Period | None = None, **options: Any
) -> pd.DataFrame:
    """A row for all the labelled rows of `data`, then one for each level, band or period of the column `by`.

    `attrs` has the `threshold`, and `findings` on any rows left out. The options say how a file is laid out.
    """
    if not isinstance(model, Model | Fit):
        raise InputError(f"This {type(model).__name__} is not a model. Give a Fit, or a Model from load_model.")
    model = model.model if isinstance(model, Fit) else model
    return with_areas(
        Segments.of(study_on(model, NewData.of(data, model.preparation, **options)), by, period), threshold_of(model)
    )


def threshold_of(model: Model) -> float:
    return (model.decision or Decision()).threshold


def study_on(model: Model, data: NewData) -> Study:
    """The rows at their own prevalence. The model's groups and amounts are used if the rows have those columns."""
    policy, columns = (model.decision and model.decision.policy) or Policy(), data.table.frame.columns
    group = policy.group or model.spec.cluster
    held = labelled_scores(model, data, group if group in columns else None)
    return Study(held, Policy(amount=policy.amount))


def with_areas(segments: Segments, threshold: float) -> pd.DataFrame:
    table = pd.concat([segments.at(threshold), segments.areas], axis=1)
    table.attrs = {"threshold": threshold, "findings": segments.study.held.findings}
    return table
