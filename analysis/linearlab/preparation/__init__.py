"""A file -> a Table, with the user's steps applied; and the same steps replayed on new rows."""

from linearlab.preparation.conforming import conform
from linearlab.preparation.loading import as_table, read_table, reread, stream_cells
from linearlab.preparation.roles import column_role
from linearlab.preparation.table import Table
from linearlab.reading.frames import kind_of
from linearlab.reading.preparation import Filter, Kind, Preparation
from linearlab.reading.spelling import is_affirmative, label_key

__all__ = [
    "Filter",
    "Kind",
    "Preparation",
    "Table",
    "as_table",
    "column_role",
    "conform",
    "is_affirmative",
    "kind_of",
    "label_key",
    "read_table",
    "reread",
    "stream_cells",
]
