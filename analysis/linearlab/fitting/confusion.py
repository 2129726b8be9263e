"""The cross-validated confusion matrix of a model of classes."""

import numpy as np
import pandas as pd

from linearlab.fitting.held_out import held_out_means
from linearlab.fitting.result import Fit


def held_out_confusion(fit: Fit) -> pd.DataFrame:
    """Actual classes down, and across the likeliest class under a model that did not train on the row."""
    classes = [str(label) for label in fit.problem.response.classes]
    rows, means = held_out_means(fit.problem, fit.estimate)
    predicted = means.argmax(axis=0) if len(means) > 1 else means[0] >= 0.5
    counts = np.bincount(rows.y.astype(np.intp) * len(classes) + predicted, rows.counts, len(classes) ** 2)
    return pd.DataFrame(counts.reshape(len(classes), -1).round().astype(int), classes, classes)
