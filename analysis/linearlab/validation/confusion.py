"""The cross-validated confusion matrix of a model of classes."""

import numpy as np
import pandas as pd

from linearlab.fitting.result import Fit
from linearlab.validation.refits import cross_validated


def held_out_confusion(fit: Fit) -> pd.DataFrame:
    """Actual classes down, and across the likeliest class under a model that did not train on the row."""
    classes = [str(label) for label in fit.problem.response.classes]
    rows, means = cross_validated(fit)
    predicted = means.argmax(axis=0) if len(means) > 1 else means[0] >= 0.5
    counts = np.bincount(rows.y.astype(np.intp) * len(classes) + predicted, rows.counts, len(classes) ** 2)
    return pd.DataFrame(counts.reshape(len(classes), -1).round().astype(int), classes, classes)
