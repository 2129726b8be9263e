"""The checks of preparation steps that need every part: a label that no row has, and impossible results."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from linearlab.findings import Finding
from linearlab.preparation import Preparation, Table, kind_of
from linearlab.preparation.extending import Columns, impossible_finding
from linearlab.preparation.steps import condition_on, with_steps

# A part's rows that between them hold every label, and its impossible results by column.
Evidence = tuple[pd.DataFrame, dict[str, int]]


def evidence(chosen: Preparation, columns: Sequence[str], part: Table) -> Evidence:
    """`columns` are those that the steps read."""
    raw = part.frame[[name for name in dict.fromkeys(columns) if name in part.frame]]
    if raw.empty:
        return raw, {}
    table = with_steps(Table(raw), _extending(chosen), is_part=True)
    labelled = [*table.originals.values(), *(column for _, column in table.frame.items() if kind_of(column) == "label")]
    is_first = np.any([np.arange(len(raw)) == 0, *(~column.duplicated() for column in labelled)], axis=0)
    computing = Columns.of(table, is_strict=False)
    return raw[is_first], {name: int(computing.computed(text)[1].sum()) for name, text in chosen.derived.items()}


def checked(chosen: Preparation, parts: Sequence[Evidence]) -> list[Finding]:
    """Raises what the whole table would."""
    if not (filled := [rows for rows, _ in parts if not rows.empty]):
        return []
    steps = _extending(chosen).model_copy(update={"pooled": chosen.pooled})
    table = with_steps(Table(pd.concat(filled, ignore_index=True)), steps)
    for text in chosen.where:
        condition_on(table, text)
    impossible = sum((Counter(counts) for _, counts in parts), Counter())
    return [
        *(finding for finding in table.findings if finding.code == "labels_unmatched"),
        *(impossible_finding(name, count) for name, count in impossible.items()),
    ]


def _extending(chosen: Preparation) -> Preparation:
    return Preparation(labels=chosen.labels, derived=chosen.derived)
