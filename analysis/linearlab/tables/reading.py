"""Files and DataFrames -> Table."""

import hashlib
import io
from pathlib import Path
from typing import Any

import pandas as pd

from linearlab.tables.preparation import Preparation
from linearlab.tables.table import Table


def read_table(file: Any, *, name: str | None = None, **options: Any) -> Table:
    is_path = isinstance(file, str | Path)
    data = Path(file).read_bytes() if is_path else file if isinstance(file, bytes) else file.read()
    frame = pd.read_csv(io.BytesIO(data), float_precision="round_trip")
    name = name or (Path(file).name if is_path else getattr(file, "name", "data"))
    return Table(frame, (), Preparation.of(**options), name, hashlib.sha256(data).hexdigest(), source=data)


def as_table(data: Any) -> Table:
    if isinstance(data, pd.DataFrame):
        return Table(data.rename(columns=str).reset_index(drop=True))
    return data if isinstance(data, Table) else read_table(data)


def conform(frame: pd.DataFrame, kinds: Any, preparation: Preparation) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    return as_table(frame).frame[list(kinds)], {}
