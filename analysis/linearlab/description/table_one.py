"""Table 1, as text for a paper and as numbers for a spreadsheet."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from linearlab.description.variables import MOST_LEVELS, Amounts, Groups, Labels, levels_of, summarised
from linearlab.design.coding import numbers_of
from linearlab.design.encoding import MISSING_LEVEL
from linearlab.findings import InputError, unknown
from linearlab.model.new_data import Data
from linearlab.preparation import Preparation, Table, as_table, column_role, kind_of
from linearlab.presentation import wording

INDENT = "\u2003"


def describe(
    data: Data,
    by: str | None = None,
    columns: Sequence[str] | None = None,
    tests: bool = False,
    frequency: str | None = None,
) -> pd.DataFrame:
    """Table 1 as text: each column overall and in each group of `by`, with standardised differences.

    By default every column is described except IDs and free text. `frequency` says how often each row occurs.
    """
    return TableOne.of(as_table(data), by, columns, tests, frequency).text


def usual_columns(table: Table) -> list[str]:
    usable = (str(name) for name in table.frame if name not in table.unusable)
    return [name for name in usable if column_role(table.frame[name]) not in ("identifier", "text")]


@dataclass(frozen=True, eq=False)
class TableOne:
    variables: dict[str, Amounts | Labels]
    groups: Groups
    has_tests: bool
    preparation: Preparation

    @classmethod
    def of(
        cls,
        table: Table,
        by: str | None,
        columns: Sequence[str] | None,
        tests: bool,
        frequency: str | None = None,
        factors: Collection[str] = (),
    ) -> Self:
        """`factors` are counted by level even if they hold numbers."""
        if columns is None:
            columns = [name for name in usual_columns(table) if name != frequency]
        columns = [name for name in ([columns] if isinstance(columns, str) else columns) if name != by]
        for name in filter(None, [by, frequency, *columns]):
            if name not in table.frame:
                raise unknown("column", name, table.frame.columns)
            if name in table.unusable:
                raise InputError(table.unusable[name])
        if tests and by is None:
            raise InputError("Tests compare groups. Name the column to group by.")
        counts = _counts(table.frame, frequency)
        frame = table.frame if counts.all() else table.frame[counts > 0]
        groups = _groups(frame, by, counts[counts > 0], table.preparation)
        variables = {name: summarised(frame[name], groups, name in factors) for name in columns}
        return cls(variables, groups, tests, table.preparation)

    @cached_property
    def comparisons(self) -> dict[str, dict[str, float | str]]:
        found: dict[str, dict[str, float | str]] = {name: {} for name in self.variables}
        for name, variable in self.variables.items() if self.groups.compared > 1 else ():
            found[name]["SMD"] = variable.difference()
            if self.has_tests:
                found[name]["p"], found[name]["Test"] = variable.test()
        return found

    @cached_property
    def text(self) -> pd.DataFrame:
        headings = ["All", *self.groups.names]
        sizes = _wholes(self.groups.totals(np.ones(len(self.groups.counts))))
        rows = [("n", dict(zip(headings, sizes, strict=True)))]
        for name, variable in self.variables.items():
            shown = self.preparation.display_name(name)
            lines = (
                [_amount_line(shown, variable)] if isinstance(variable, Amounts) else [*_label_lines(shown, variable)]
            )
            lines += [(f"{INDENT}Missing", _wholes(variable.missing))] * bool(variable.missing.any())
            cells = [(label, dict(zip(headings, line, strict=False))) for label, line in lines]
            cells[0][1].update({key: _comparison_text(key, value) for key, value in self.comparisons[name].items()})
            rows += cells
        labels, records = zip(*rows, strict=True)
        return pd.DataFrame(records, pd.Index(labels, name="Variable"), dtype=object).fillna("")

    @property
    def numbers(self) -> pd.DataFrame:
        prefixes, rows = ["", *(f"{name}: " for name in self.groups.names)], []
        for name, variable in self.variables.items():
            lines: list[tuple[str, dict]] = []
            for label, figures in _figures(name, variable):
                figures = figures.assign(Missing=variable.missing) if variable.missing.any() and not lines else figures
                by_group = zip(prefixes, figures.to_dict("records"), strict=True)
                lines.append((label, {prefix + key: value for prefix, own in by_group for key, value in own.items()}))
            rows += [(label, row | self.comparisons[name] if not at else row) for at, (label, row) in enumerate(lines)]
        table = pd.DataFrame([row for _, row in rows], pd.Index([label for label, _ in rows], name="Variable"))
        keys = ["Rows", "Share", "Mean", "SD", "Median", "Lowest", "Highest", "Q1", "Q3", "Missing"]
        order = [*(prefix + key for prefix in prefixes for key in keys), "SMD", "p", "Test"]
        return table.reindex(columns=order).dropna(axis=1, how="all")

    @property
    def note(self) -> str:
        has_gaps = any(variable.missing.any() for variable in self.variables.values())
        pairs = ", averaged over the pairs of groups" * (self.groups.compared > 2)
        notes = {
            "Percentages are of the rows that have a value.": has_gaps,
            "Skewed numbers and dates have their median and quartiles.": any(
                isinstance(variable, Amounts) and variable.is_skewed for variable in self.variables.values()
            ),
            f"SMD is the standardised mean difference{pairs}.": self.groups.compared > 1,
            "Rows with no group are not compared.": len(self.groups.names) > self.groups.compared,
            "Tests take rows as independent, and are not adjusted for their number.": self.has_tests,
        }
        return " ".join(note for note, applies in notes.items() if applies)


def _counts(frame: pd.DataFrame, frequency: str | None) -> np.ndarray:
    if frequency is None:
        return np.ones(len(frame))
    counts = numbers_of(frame[frequency]) if kind_of(frame[frequency]) == "number" else np.array([-1.0])
    if not (np.isfinite(counts).all() and (counts >= 0).all() and not (counts % 1).any()):
        raise InputError(f"The frequency column '{frequency}' needs a whole number, 0 or more, in every row.")
    return counts


def _groups(frame: pd.DataFrame, by: str | None, counts: np.ndarray, preparation: Preparation) -> Groups:
    if by is None:
        return Groups([], np.zeros(len(frame), int), counts, 0)
    if (count := frame[by].nunique()) > MOST_LEVELS:
        raise InputError(
            f"'{by}' has {count:,} values, over the limit of {MOST_LEVELS} groups. Band it, or merge some."
        )
    codes, levels = levels_of(frame[by])
    names = [f"{preparation.display_name(by, with_unit=False)} = {level}" for level in levels]
    names += [f"{preparation.display_name(by, with_unit=False)} {MISSING_LEVEL}"] * bool((codes < 0).any())
    return Groups(names, np.where(codes < 0, len(levels), codes), counts, len(levels))


def _amount_line(name: str, variable: Amounts) -> tuple[str, list[str]]:
    figures = variable.figures
    spread = figures["Q3"][0] - figures["Q1"][0] if variable.is_skewed else figures["SD"][0]
    # One number of decimals for the whole row: enough for two figures of the spread, and one up to 100.
    decimals = int(max(1 - np.floor(np.log10(spread)), spread < 100)) if 0 < spread < np.inf else 1
    if variable.is_skewed and not (figures[["Median", "Q1", "Q3"]] % 1).any(axis=None):
        decimals = 0
    comma = "" if figures["Lowest"][0] >= 1800 and figures["Highest"][0] <= 2200 else ","  # These may be years.

    def said(value: float) -> str:
        if variable.is_date or not np.isfinite(value):
            return wording.date_text(value) if np.isfinite(value) else wording.number(value) or "–"
        is_plain = abs(value) < 1e12 and not 0 < spread < 1e-11
        return (
            f"{round(value, decimals) + 0.0:{comma}.{decimals}f}".replace("-", "−")
            if is_plain
            else wording.number(value)
        )

    kind, form = ("median (IQR)", "{Median} ({Q1} to {Q3})") if variable.is_skewed else ("mean (SD)", "{Mean} ({SD})")
    records = figures.astype(float).to_dict("records")
    return f"{name}, {kind}", [
        form.format_map({k: said(v) for k, v in row.items()}) if row["Rows"] else "" for row in records
    ]


def _label_lines(name: str, variable: Labels) -> Iterator[tuple[str, list[str]]]:
    def cells(level: int) -> list[str]:
        return [f"{row[level]:,.0f} ({row[level] / row.sum():.1%})" if row.any() else "" for row in variable.counts]

    if (level := variable.affirmative) is not None:
        yield f"{name} = {variable.levels[level]}, n (%)", cells(level)
    else:
        yield f"{name}, n (%)", []
        yield from ((f"{INDENT}{label}", cells(level)) for level, label in enumerate(variable.levels))


def _figures(name: str, variable: Amounts | Labels) -> Iterator[tuple[str, pd.DataFrame]]:
    if isinstance(variable, Labels):
        totals = np.maximum(variable.counts.sum(axis=1), 1)
        for level, counts in zip(variable.levels, variable.counts.T, strict=True):
            yield f"{name} = {level}", pd.DataFrame({"Rows": counts, "Share": counts / totals})
    elif variable.is_date:
        dates = variable.figures.drop(columns=["Rows", "SD"]).map(wording.date_text, na_action="ignore")
        yield name, dates.assign(Rows=variable.figures["Rows"])
    else:
        yield name, variable.figures


def _wholes(counts: np.ndarray) -> list[str]:
    return [f"{count:,.0f}" for count in counts]


def _comparison_text(heading: str, value: float | str) -> str:
    if isinstance(value, str):
        return value
    return wording.p_value(value) if heading == "p" else f"{value:.2f}" if np.isfinite(value) else wording.number(value)
