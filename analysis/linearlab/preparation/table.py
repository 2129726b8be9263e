"""A typed table, with what was assumed in reading it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from linearlab.findings import Finding
from linearlab.preparation.roles import column_role
from linearlab.reading.blocks import Skipped
from linearlab.reading.preparation import Preparation


@dataclass(frozen=True, eq=False)
class Table:
    """`digest` covers the bytes and every choice, so it serves as a cache key.

    `unusable` maps each ambiguous column to a message that names the cause and the remedy. After a filter,
    `file_positions` says where each row stood before it.
    """

    frame: pd.DataFrame = field(repr=False)
    findings: tuple[Finding, ...] = ()
    preparation: Preparation = field(default_factory=Preparation, repr=False)
    name: str = "data"
    digest: str = field(default="", repr=False)
    unusable: Mapping[str, str] = field(default_factory=dict, repr=False)
    sheets: tuple[str, ...] = field(default=(), repr=False)
    source: Path | bytes | None = field(default=None, repr=False)
    file_positions: np.ndarray | None = field(default=None, repr=False)
    # The file's lines that are not data, and those kept as data that may be a summary.
    skipped: tuple[Skipped, ...] = field(default=(), repr=False)
    doubted_lines: tuple[int, ...] = field(default=(), repr=False)
    # The relabelled columns, as they were before.
    originals: Mapping[str, pd.Series] = field(default_factory=dict, repr=False)

    def changed(self, frame: pd.DataFrame, preparation: Preparation, findings: Iterable[Finding] = ()) -> "Table":
        digest = self.digest and preparation.digest_with(self.digest)
        return replace(self, frame=frame, preparation=preparation, findings=(*self.findings, *findings), digest=digest)

    def only(self, kept: np.ndarray) -> "Table":
        """The same digest, so for a table that is about to be changed or is never cached."""
        positions = np.flatnonzero(kept)
        return replace(
            self,
            frame=self.frame[kept].reset_index(drop=True),
            originals={name: column[kept].reset_index(drop=True) for name, column in self.originals.items()},
            file_positions=self.row_numbers(positions) - 1,
        )

    def row_numbers(self, positions: np.ndarray) -> np.ndarray:
        """The rows' numbers in the file, where the first row of data is 1."""
        return (positions if self.file_positions is None else self.file_positions[positions]) + 1

    def row_name(self, position: int) -> str:
        """'row 87 (patient P0087)'."""
        name = f"row {self.row_numbers(np.array(position)):,}"
        if self.id_column is None or pd.isna(identity := self.frame[self.id_column].iloc[position]):
            return name
        return f"{name} ({self.id_column} {int(identity) if isinstance(identity, float) else identity})"

    @cached_property
    def id_column(self) -> str | None:
        return next((str(name) for name, column in self.frame.items() if column_role(column) == "identifier"), None)
