"""A column as it was read, with what could not be read and what is in doubt."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from linearlab.findings import Finding
from linearlab.reading.preparation import ColumnType, Style

NO_CELLS = pd.Series(dtype="str")


class Question(NamedTuple):
    """`cells` are those in doubt, by row position. `why` has {} where one of them goes."""

    code: str
    why: str
    cells: pd.Series


@dataclass(frozen=True)
class TypedColumn:
    """`unread` holds, by row position, the cells that are no number or date.

    A column with a `question` also keeps its text, as `written`.
    """

    kind: ColumnType
    values: pd.Series
    style: Style = field(default_factory=Style)
    findings: list[Finding] = field(default_factory=list)
    unread: pd.Series = field(default_factory=lambda: NO_CELLS)
    question: Question | None = None
    written: pd.Series | None = None
    missing_words: tuple[str, ...] = ()
    # The declared missing codes that were found among the cells as text, in lower case.
    codes_found: frozenset[str] = frozenset()
    is_assumed: bool = False
    shows_convention: bool = False
    has_short_years: bool = False
    # The cells of a column like 1.234 throughout, to read again if the file turns out to group with points.
    unproven: pa.ChunkedArray | None = None
