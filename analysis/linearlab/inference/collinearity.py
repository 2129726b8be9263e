"""Generalised variance inflation (Fox and Monette, 1992)."""

import numpy as np
import pandas as pd

from linearlab.design.encoding import Encoding
from linearlab.solvers.estimate import Estimate


def variance_inflation(encoding: Encoding, estimate: Estimate) -> pd.DataFrame:
    """For each predictor: df, gvif, and `widening`, how many times wider the others make its intervals.

    Terms that share a column count as one predictor, since x is bound to resemble x^2 and x:g.
    """
    groups: list[set[str]] = []
    for term in encoding.terms[int(encoding.intercept) :]:
        joined = set(term.columns).union(*(group for group in groups if group & set(term.columns)))
        groups = [group for group in groups if not group & joined] + [joined]
    records = []
    if (
        len(groups) > 1
        and estimate.root is not None
        and not estimate.has_infinite
        and estimate.likelihood.equations == 1
    ):
        kept = [at for at in estimate.columns.kept if encoding.terms[encoding.columns[at].term].variables]
        spread = estimate.centred(estimate.root.T)[:, 0, kept].T
        factor = np.linalg.qr((spread / np.linalg.norm(spread, axis=1, keepdims=True)).T).R
        inverse = np.linalg.inv(factor)
        for group in groups:
            own = [row for row, at in enumerate(kept) if encoding.terms[encoding.columns[at].term].columns[0] in group]
            if own:
                sizes = [np.linalg.svd(part, compute_uv=False) for part in (factor[:, own], inverse[own])]
                log_root = float(np.log(sizes).sum())
                name = " with ".join(column for column in encoding.predictors if column in group)
                records.append((name, len(own), np.exp(min(2 * log_root, 700)), np.exp(log_root / len(own))))
    return pd.DataFrame(records, columns=["term", "df", "gvif", "widening"]).set_index("term")
