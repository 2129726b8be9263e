"""Files -> typed DataFrame.

source opens the file; delimited and workbook cut it into text cells; layout and rows find the header and the data;
columns types each column with numbers, dates and labels; choices applies what the user asked for.
"""

from linearlab.tables.conforming import conform
from linearlab.tables.frames import kind_of
from linearlab.tables.preparation import Filter, Kind, Preparation
from linearlab.tables.reading import as_table, read_table, reread, stream_cells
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
    "kind_of",
    "label_key",
    "read_table",
    "reread",
    "stream_cells",
]
