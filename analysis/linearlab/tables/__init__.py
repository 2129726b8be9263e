"""Files -> typed DataFrame."""

from linearlab.tables.preparation import Filter, Kind, Preparation
from linearlab.tables.reading import as_table, conform, read_table
from linearlab.tables.roles import column_role
from linearlab.tables.spelling import is_affirmative, label_key
from linearlab.tables.table import Table

__all__ = [
    "Filter",
    "Kind",
    "Preparation",
    "Table",
    "as_table",
    "column_role",
    "conform",
    "is_affirmative",
    "label_key",
    "read_table",
]
