"""What the forms ask about a table's columns."""

from collections.abc import Mapping

import numpy as np

from linearlab.design.coding import factorized, numbers_of, without_unused
from linearlab.design.response import default_event
from linearlab.fitting import proposals
from linearlab.fitting.proposals import Goal, Sketch
from linearlab.preparation import Table
from linearlab.spec import Label
from pages.ui.project.session import remember

GOALS: Mapping[str, tuple[Goal, ...]] = {
    "regression": ("amount",),
    "logistic": ("two_classes", "classes"),
    "glm": ("amount", "two_classes"),
    "lda": ("classes",),
    "imbalance": ("two_classes", "classes"),
}


def sketches_of(table: Table) -> dict[str, Sketch]:
    return remember((table.digest, "sketches"), lambda: proposals.sketches(table), "Looking at the columns…")


def levels_of(table: Table, column: str) -> list[Label]:
    return _counted_levels(table, column)[0]


def usual_event(table: Table, column: str) -> Label:
    levels, counts = _counted_levels(table, column)
    return levels[default_event(levels, counts)]


def _counted_levels(table: Table, column: str) -> tuple[list[Label], np.ndarray]:
    def count() -> tuple[list[Label], np.ndarray]:
        codes, levels = factorized(table.frame[column])
        codes, levels = without_unused(codes[codes >= 0], levels)
        return levels, np.bincount(codes)

    return remember((table.digest, "levels", column), count)


def families_for(table: Table, column: str) -> list[str]:
    """The GLM families that suit a response, the most natural first."""
    if not sketches_of(table)[column].suits("amount"):
        return ["binomial"]
    return remember(
        (table.digest, "families", column), lambda: [*proposals.suitable_families(numbers_of(table.frame[column]))]
    )


def number_columns(table: Table, kinds: str = "iuf") -> list[str]:
    return [str(name) for name, dtype in table.frame.dtypes.items() if dtype.kind in kinds]
