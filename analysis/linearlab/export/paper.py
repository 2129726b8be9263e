"""A fit with the tables that were chosen for it: what every format is written from."""

from dataclasses import dataclass
from functools import cached_property

from linearlab.export.contents import Contents
from linearlab.export.methods import methods
from linearlab.export.report_table import ReportTable, joined
from linearlab.export.report_tables import report_tables
from linearlab.fitting import Fit


@dataclass(frozen=True, eq=False)
class Paper:
    fit: Fit
    contents: Contents = Contents()  # noqa: RUF009 (it is frozen)

    @cached_property
    def sections(self) -> dict[str, list[ReportTable]]:
        return report_tables(self.fit, self.contents)

    @property
    def tables(self) -> list[ReportTable]:
        return [table for section in self.sections.values() for table in section]

    @property
    def methods(self) -> str:
        return joined(methods(self.fit), *(table.method for table in self.tables))
