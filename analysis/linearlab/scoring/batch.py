"""Scores one stretch of rows: the columns to add to them, and what they add to the summary."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from linearlab.findings import Finding, Severity, quoted
from linearlab.model import prediction
from linearlab.model.outcomes import row_counts
from linearlab.preparation import label_key
from linearlab.saved import Model
from linearlab.scoring.drift import drift_counts
from linearlab.scoring.realised import realised
from linearlab.scoring.summary import Summary

TOP_TERMS = 3


@dataclass(frozen=True, eq=False)
class Batch:
    """`cells` are the file's own columns, untouched. `added` has the usual names, even where those clash."""

    cells: pd.DataFrame
    added: pd.DataFrame
    summary: Summary

    @property
    def rows(self) -> pd.DataFrame:
        return pd.concat([self.cells, self.added.rename(columns=free_names(self.cells, self.added))], axis=1)


class FolderKeys(NamedTuple):
    """The labels that folders named like region=north give to all a file's rows, and whether to write them out."""

    labels: Mapping[str, str | None]
    are_written: bool


def score_batch(model: Model, own: pd.DataFrame, keys: FolderKeys | None = None) -> Batch:
    labels = {name: label for name, label in keys.labels.items() if name not in own} if keys else {}
    cells = pd.concat([own, pd.DataFrame(labels, own.index, dtype="str")], axis=1) if labels else own
    new = prediction.read(model, cells)
    added = prediction.predict(model, new, intervals=True)
    is_scored = added["prediction"].notna().to_numpy()
    if model.equation.encoding.predictors:
        added.insert(len(added.columns) - 1, "top_terms", top_terms(prediction.contributions(model, new), is_scored))

    counts, notes = row_counts(model, cells), added["note"]
    summary = Summary(
        model=model,
        rows=len(cells),
        scored=int(is_scored.sum()),
        predicted=_predicted(model, added),
        notes=Counter(notes[notes != ""].value_counts().to_dict()),
        counts=drift_counts(model, new.typed, counts),
        realised=realised(model, cells, added, counts),
        findings=_clash(free_names(cells, added)),
    )
    return Batch(cells if keys and keys.are_written else own, added, summary)


def _predicted(model: Model, added: pd.DataFrame) -> np.ndarray:
    """How many rows are put in each class, or else the sum of the predictions."""
    if model.response.classes:
        return added["prediction"].value_counts().reindex(model.response.classes, fill_value=0).to_numpy(float)
    return np.array([added["prediction"].sum()])


def top_terms(contributions: pd.DataFrame, is_scored: np.ndarray) -> pd.api.extensions.ExtensionArray:
    """For each row, a text such as 'age (+1.2) | region (-0.4)': the terms that move it furthest from the average."""
    parts = np.array(contributions, order="C")
    parts[~(np.isfinite(parts) & is_scored[:, None])] = 0
    sizes, rows, names, pieces = np.abs(parts), np.arange(len(parts)), list(contributions.columns), []
    for rank in range(min(TOP_TERMS, len(names))):
        term = sizes.argmax(axis=1)
        # Rounding leaves few different figures, so each is put into words once.
        codes, figures = pd.factorize(_two_figures(parts[rows, term]))
        texts = pa.array([f" ({figure:+.10g})" if figure else "" for figure in figures.tolist()], pa.string())
        labels = pa.array([*(f" | {name}" if rank else name for name in names), ""])
        pieces += [labels.take(np.where(figures[codes], term, len(names))), texts.take(codes)]
        sizes[rows, term] = -1
    return pd.array(pc.binary_join_element_wise(*pieces, ""), dtype="str")


def _two_figures(values: np.ndarray) -> np.ndarray:
    unit = 10.0 ** (np.floor(np.log10(np.maximum(np.abs(values), 1e-300))) - 1)
    return np.round(values / unit) * unit


def free_names(cells: pd.DataFrame, added: pd.DataFrame) -> dict[str, str]:
    """New names for the added columns that the file has already."""
    taken, renamed = set(map(label_key, cells.columns)), {}
    for name in added.columns:
        if label_key(name) in taken:
            free = (f"{name}_{number}" for number in range(2, len(taken) + 3))
            renamed[name] = next(option for option in free if label_key(option) not in taken)
    return renamed


def _clash(renamed: dict[str, str]) -> tuple[Finding, ...]:
    message = f"The file has its own {quoted(renamed)}, so the model's results are in {quoted(renamed.values())}."
    severity: Severity = "info" if renamed.keys() == {"note"} else "warning"
    return (Finding("columns_renamed", severity, message, columns=tuple(renamed)),) if renamed else ()
