"""What a statsmodels results object is built from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from linearlab.design.response import Response
from linearlab.kernel.rows import Array, Rows
from linearlab.spec import Spec


@dataclass(frozen=True, eq=False, kw_only=True)
class AtEstimates:
    """`exog` builds the design matrix, whose columns are `names`, if anything asks for it."""

    spec: Spec
    response: Response
    rows: Rows
    index: pd.Index | None
    exog: Callable[[], Array]
    names: Sequence[str]
    has_intercept: bool
    family: Any
    # The rows' weights as precisions, apart from their frequencies.
    precisions: Array | None

    params: Array
    unscaled_covariance: Array
    covariance: Array
    scale: float
    n: float
    df_resid: float
    # For t intervals; None for normal ones.
    df: float | None
    # For rows of contrasts, whether each has no valid error. None if all have one.
    lacks_error: Callable[[Array], Array] | None
    # For a confidence level, the table of coefficients, where some of it is not Wald's.
    profile: Callable[[float], Array] | None = None
    # Figures under statsmodels' names, where R's differ from its own.
    figures: Mapping[str, float] = field(default_factory=dict)
    notes: Sequence[str] = ()
