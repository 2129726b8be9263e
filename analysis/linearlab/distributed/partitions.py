"""A table in pieces, and a first look at it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from dask.delayed import Delayed

from linearlab.design.formula import parse
from linearlab.distributed.tasks import results, task
from linearlab.findings import Finding, InputError, unknown
from linearlab.kernel.rows import spread
from linearlab.preparation import Preparation, Table, as_table
from linearlab.spec import Spec

_HEAD_ROWS = 5_000
_LABEL_ROWS = 200_000


@dataclass(frozen=True, eq=False)
class Partitions:
    """`frames(columns)` has a task for each partition, which gives those columns as a Table would hold them.

    `places` names each partition for messages. The other fields are as in a Table.
    """

    columns: list[str]
    places: list[str]
    frames: Callable[[list[str]], list[Delayed]]
    name: str = "data"
    findings: tuple[Finding, ...] = ()
    preparation: Preparation = field(default_factory=Preparation)
    unusable: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, frame: Any) -> "Partitions":
        """Those of a Dask DataFrame."""
        if getattr(frame, "ndim", None) != 2:
            raise InputError(f"A Dask {type(frame).__name__} is not a table. Give a Dask DataFrame.")
        written = dict(zip(_standard(pd.DataFrame(columns=frame.columns)), frame.columns, strict=True))

        def frames(columns: list[str]) -> list[Delayed]:
            return [task(_standard, part) for part in frame[[written[name] for name in columns]].to_delayed()]

        return cls(list(written), [f"partition {number}" for number in range(frame.npartitions)], frames)

    def head(self, spec: Spec) -> Table:
        """Enough rows to tell what each column holds. They need not belong together, so they are not for fitting."""
        wanted = possible_columns(spec, self.columns)
        firsts = (results([task(_first_rows, frame)], None)[0] for frame in self.frames(wanted))
        first = next((frame for frame in firsts if len(frame)), None)
        if first is None:
            raise InputError("The table has no rows. Check the files and their filters.")
        # A dot leaves out IDs and free text, which one partition of sorted rows can pass off as a few labels.
        unsure = [
            name
            for name, column in first.items()
            if column.isna().all() or ("." in spec.formula and column.dtype == "str")
        ]
        sampled = self._sampled(unsure) if unsure else pd.DataFrame()
        repeated = first.iloc[np.arange(max(len(first), len(sampled))) % len(first)].reset_index(drop=True)
        head = pd.concat([repeated.drop(columns=unsure), sampled], axis=1).reindex(columns=self.columns)
        return Table(_standard(head), self.findings, self.preparation, self.name, unusable=self.unusable)

    def _sampled(self, columns: list[str]) -> pd.DataFrame:
        pick = partial(_some_values, min(_LABEL_ROWS // len(self.places) + 1, _HEAD_ROWS))
        parts = results([task(pick, frame) for frame in self.frames(columns)], "Looking at the labels")
        return pd.DataFrame({name: pd.Series([value for part in parts for value in part[name]]) for name in columns})


def possible_columns(spec: Spec, columns: Sequence[str]) -> list[str]:
    """The columns that a Spec may use, before their types are known."""
    for column in spec.roles.values():
        if column not in columns:
            raise unknown("column", column, columns)
    formula = parse(spec.formula, dict.fromkeys(columns))
    return list(dict.fromkeys([formula.response.column, *formula.predictors, *spec.roles.values()]))


def _standard(frame: pd.DataFrame) -> pd.DataFrame:
    return as_table(frame).frame


def _first_rows(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.take(spread(len(frame), _HEAD_ROWS))


def _some_values(most: int, frame: pd.DataFrame) -> dict[str, list[Any]]:
    present = {name: column.dropna() for name, column in frame.items()}
    return {name: column.take(spread(len(column), most)).tolist() for name, column in present.items()}
