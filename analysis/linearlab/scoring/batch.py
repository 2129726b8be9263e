"""Scores one stretch of rows: the columns to add to them, and what they add to the summary."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from linearlab.design.columns import numbers_of
from linearlab.findings import Finding, quoted
from linearlab.model import Model
from linearlab.scoring.drift import drift_counts
from linearlab.scoring.realised import optional_column, realised
from linearlab.scoring.summary import Summary
from linearlab.tables import conform, label_key

TOP_TERMS = 3


@dataclass(frozen=True, eq=False)
class Batch:
    """`cells` are the file's own columns, untouched. `added` has the usual names, even where those clash."""

    cells: pd.DataFrame
    added: pd.DataFrame
    summary: Summary

    @property
    def rows(self) -> pd.DataFrame:
        return pd.concat([self.cells, self.added.rename(columns=_renamed(self.cells, self.added))], axis=1)


def score_batch(model: Model, cells: pd.DataFrame) -> Batch:
    typed, unreadable = conform(cells, model.columns, model.preparation)
    weights = model.spec.weights and optional_column(model, cells, model.spec.weights)
    # Typed columns are quick to read again, but only the text can say why a cell was unreadable.
    source = cells if unreadable else typed
    if isinstance(weights, pd.Series):
        source = source.assign(**{str(model.spec.weights): weights})
    added = model.predict(source, intervals=True)
    is_scored = added["prediction"].notna().to_numpy()
    if model.equation.encoding.predictors:
        added.insert(len(added.columns) - 1, "top_terms", top_terms(model.contributions(typed), is_scored))

    frequency = optional_column(model, cells, model.spec.frequency) if model.spec.frequency else None
    counts = np.ones(len(cells)) if frequency is None else np.nan_to_num(numbers_of(frequency)).clip(0)
    notes = added["note"]
    summary = Summary(
        model=model,
        rows=len(cells),
        scored=int(is_scored.sum()),
        predicted=_predicted(model, added),
        notes=Counter(notes[notes != ""].value_counts().to_dict()),
        counts=drift_counts(model, typed, counts),
        realised=realised(model, cells, added, counts),
        findings=_clash(_renamed(cells, added)),
    )
    return Batch(cells, added, summary)


def _predicted(model: Model, added: pd.DataFrame) -> np.ndarray:
    """How many rows are put in each class, or else the sum of the predictions."""
    if model.response.classes:
        return added["prediction"].value_counts().reindex(model.response.classes, fill_value=0).to_numpy(float)
    return np.array([added["prediction"].sum()])


def top_terms(contributions: pd.DataFrame, is_scored: np.ndarray) -> pd.api.extensions.ExtensionArray:
    """For each row, a text such as 'age (+1.2) | region (-0.4)': the terms that move it furthest from the average."""
    parts = np.where(is_scored[:, None], np.nan_to_num(contributions.to_numpy(), posinf=0, neginf=0), 0)
    sizes, rows, names = np.abs(parts), np.arange(len(parts)), pa.array(list(contributions.columns), pa.string())
    pieces = []
    for rank in range(min(TOP_TERMS, len(names))):
        term = sizes.argmax(axis=1)
        # Rounding leaves few different figures, so each is put into words once.
        codes, figures = pd.factorize(_two_figures(parts[rows, term]))
        texts = pa.array([f" ({figure:+.10g})" for figure in figures], pa.string())
        label = pc.binary_join_element_wise(" | " if rank else "", names, "")
        pieces += [label.take(pa.array(term, mask=sizes[rows, term] <= 0)), texts.take(codes)]
        pieces[-1] = pc.if_else(pieces[-2].is_valid(), pieces[-1], None)
        sizes[rows, term] = -1
    return pd.array(pc.binary_join_element_wise(*pieces, "", null_handling="replace"), dtype="str")


def _two_figures(values: np.ndarray) -> np.ndarray:
    unit = 10.0 ** (np.floor(np.log10(np.maximum(np.abs(values), 1e-300))) - 1)
    return np.round(values / unit) * unit


def _renamed(cells: pd.DataFrame, added: pd.DataFrame) -> dict[str, str]:
    """New names for the added columns that the file has already."""
    taken, renamed = set(map(label_key, cells.columns)), {}
    for name in added.columns:
        if label_key(name) in taken:
            free = (f"{name}_{number}" for number in range(2, len(taken) + 3))
            renamed[name] = next(option for option in free if label_key(option) not in taken)
    return renamed


def _clash(renamed: dict[str, str]) -> tuple[Finding, ...]:
    message = f"The file has its own {quoted(renamed)}, so the model's results are in {quoted(renamed.values())}."
    return (Finding("columns_renamed", "warning", message, columns=tuple(renamed)),) if renamed else ()
