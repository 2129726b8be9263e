"""A typed table, with what was assumed in reading it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from linearlab.findings import Finding
from linearlab.tables.preparation import Preparation


@dataclass(frozen=True, eq=False)
class Table:
    """`digest` covers the bytes and every choice, so it serves as a cache key.

    `unusable` maps each ambiguous column to a message that names the cause and the remedy.
    """

    frame: pd.DataFrame = field(repr=False)
    findings: tuple[Finding, ...] = ()
    preparation: Preparation = field(default_factory=Preparation, repr=False)
    name: str = "data"
    digest: str = field(default="", repr=False)
    unusable: Mapping[str, str] = field(default_factory=dict, repr=False)
    sheets: tuple[str, ...] = field(default=(), repr=False)
    source: Path | bytes | None = field(default=None, repr=False)
