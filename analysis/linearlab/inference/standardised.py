"""Standardised coefficients, as in SPSS and R's lm.beta."""

import numpy as np
import pandas as pd

from linearlab.design.layout import Layout
from linearlab.design.passes import Design
from linearlab.inference.contrasts import Inference
from linearlab.inference.scenarios import averaging_weights
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array


def standardised(inference: Inference, coefficients: pd.DataFrame) -> pd.DataFrame:
    """Each coefficient times the SD of its column and, for an amount with no link, over the SD of the response."""
    problem, rows = inference.problem, inference.problem.rows
    layout = Layout.of(problem.encoding).centred(rows.preview)
    weights = rows.weights if is_of_amount(inference) else averaging_weights(problem.spec.model, rows)
    shares = weights / weights.sum()
    means, squares = Design(rows, layout).total_with(_moments, shares)
    variances = np.maximum(squares - means**2, 0)
    if is_of_amount(inference):
        variances /= np.square(rows.y - rows.y @ shares) @ shares or np.nan
    else:
        size = (rows.counts if rows.trials is None else rows.counts * rows.trials).sum()
        variances *= size / max(size - 1, 1)
    table, equations = coefficients.copy(), len(coefficients) // len(variances)
    scaled = ["estimate", "std_error", "conf_low", "conf_high"]
    table[scaled] = table[scaled].mul(np.tile(np.sqrt(variances), equations), axis=0)
    return table[np.arange(len(table)) % len(variances) >= problem.encoding.intercept]


def is_of_amount(inference: Inference) -> bool:
    return inference.problem.spec.link_name == "identity" and inference.kind.response == "amount"


def _moments(block: Block, shares: Array) -> tuple[Array, Array]:
    return block.sums(shares), block.gram(shares).diagonal().copy()
