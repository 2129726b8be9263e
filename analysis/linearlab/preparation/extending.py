"""The steps that add to a table or rewrite it: labels, then derived columns in their order."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from linearlab.findings import Finding, InputError, counted, quoted
from linearlab.preparation.bands import MOST_BANDS, edge_text, equal_count_edges, equal_width_edges
from linearlab.preparation.computing import Computation, Value
from linearlab.preparation.expression import Node, mistake, parse_expression
from linearlab.preparation.labelling import MOST_VALUES, relabelled, values_of
from linearlab.preparation.table import Table
from linearlab.reading.frames import kind_of, whole_if_possible
from linearlab.reading.preparation import Preparation, SourceColumn, Style

_LEARNED_CUTS = {"cut_counts": equal_count_edges, "cut_widths": equal_width_edges}
_MOST_LEVELS, _SAMPLE_ROWS = 50, 20_000


@dataclass(eq=False)
class Columns(Mapping[str, Value]):
    """A table's columns as expressions see them. `originals` has those that were relabelled, as they were before."""

    current: Mapping[str, pd.Series]
    originals: Mapping[str, pd.Series]
    preparation: Preparation
    size: int
    unusable: Mapping[str, str] = field(default_factory=dict)
    is_strict: bool = False
    _values: dict[str, Value] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, is_strict: bool = True) -> "Columns":
        current = dict(table.frame.items())
        return cls(current, table.originals, table.preparation, len(table.frame), table.unusable, is_strict)

    def __iter__(self) -> Iterator[str]:
        return iter(self.current)

    def __len__(self) -> int:
        return len(self.current)

    def __contains__(self, name: object) -> bool:
        return name in self.current

    def __getitem__(self, name: str) -> Value:
        if name in self.unusable:
            raise InputError(self.unusable[name])
        if name not in self._values:
            value, codes = Value.of(self.originals.get(name, self.current[name])), codes_of(self.preparation, name)
            if codes and value.labels and not value.is_nothing:
                numbers = pd.to_numeric(value.labels[0].categories.map(codes.get), errors="coerce").to_numpy(float)
                value = replace(value, numbers=np.append(numbers, np.nan)[value.labels[0].codes])
            if name in self.originals and not value.is_nothing:
                value = replace(value, labels=(*Value.of(self.current[name]).labels, *value.labels))
            self._values[name] = value
        return self._values[name]

    def computed(self, text: str) -> tuple[pd.Series, np.ndarray]:
        """The result, and the rows where it is missing because a step was impossible."""
        computation = Computation(text, self, self.size, self.is_strict)
        value = computation.value(self._parsed(text))
        return whole_if_possible(value.column()), computation.impossible & value.is_missing

    def truth(self, text: str) -> np.ndarray:
        return Computation(text, self, self.size, self.is_strict).truth(self._parsed(text))

    def with_edges(self, text: str, kept: np.ndarray | slice = slice(None)) -> str:
        """The expression with each band of equal counts or widths written as a cut, at edges learned from `kept`."""
        while node := next((n for n in parse_expression(text, self).walk() if n.operator in _LEARNED_CUTS), None):
            subject, count = node.arguments
            if count.operator != "number" or count.value not in range(2, MOST_BANDS + 1):
                raise mistake(text, count.span[0], f"The number of bands is a whole number from 2 to {MOST_BANDS}.")
            numbers = Computation(text, self, self.size, self.is_strict).numbers(subject)[kept]
            if not (edges := _LEARNED_CUTS[node.operator](numbers, int(count.value))):
                raise mistake(text, subject.span[0], "This does not vary, so it cannot be cut into bands.")
            start = text.index("(", node.span[0]) + 1
            inner = text[start : text.rindex(",", start, count.span[0])]
            text = f"{text[: node.span[0]]}cut({inner}, {', '.join(map(edge_text, edges))}){text[node.span[1] :]}"
        return text

    def _parsed(self, text: str) -> Node:
        tree = parse_expression(text, self)
        if node := next((node for node in tree.walk() if node.operator in _LEARNED_CUTS), None):
            raise mistake(text, node.span[0], "These edges cannot be learned here. Give them, as in cut(age, 20, 30).")
        return tree


def codes_of(preparation: Preparation, name: str) -> dict[str, str]:
    return {label: code for code, label in preparation.styles.get(name, Style()).value_labels.items()}


def with_labels(table: Table, name: str, labels: Mapping[str, str], is_strict: bool = True) -> Table:
    column = table.frame[name]
    if is_strict and kind_of(column) != "date" and column.iloc[: 50 * MOST_VALUES].nunique() > MOST_VALUES:
        raise InputError(f"'{name}' has over {MOST_VALUES:,} different values, too many to label. Cut it into bands.")
    frame = table.frame.copy(deep=False)
    frame[name], unmatched = relabelled(column, labels, codes_of(table.preparation, name))
    message = f"No row of '{name}' holds {quoted(unmatched)}, which {'were' if unmatched[1:] else 'was'} given a label."
    findings = [Finding("labels_unmatched", "warning", message, columns=(name,))] * bool(unmatched and is_strict)
    preparation = _with_sources(table, [name], labels=table.preparation.labels | {name: dict(labels)})
    table = table.changed(frame, preparation, findings)
    return replace(table, originals={**table.originals, name: column})


def with_derived(
    table: Table, name: str, text: str, kept: np.ndarray | slice | None = slice(None), is_strict: bool = True
) -> Table:
    """Edges are learned from the `kept` rows, or refused if there are none to go by."""
    if not name.strip() or name != name.strip():
        raise InputError("A new column needs a name, with no space at its ends.")
    if name in table.frame:
        raise InputError(f"The table has a column '{name}' already. Give the new one another name.")
    columns = Columns.of(table, is_strict)
    try:
        text = text if kept is None else columns.with_edges(text, kept)
        column, impossible = columns.computed(text)
    except InputError as error:
        raise InputError(f"'{name}' cannot be derived. {error}") from None
    frame, findings = table.frame.copy(deep=False), []
    frame[name] = column
    if count := int(impossible.sum()):
        findings.append(impossible_finding(name, count, table.row_name(int(impossible.argmax()))))
    sources = parse_expression(text, columns).columns
    return table.changed(
        frame, _with_sources(table, sources, derived=table.preparation.derived | {name: text}), findings
    )


def impossible_finding(name: str, count: int, first: str = "") -> Finding:
    message = (
        f"'{name}' is missing in {counted(count, 'row')} where it has no possible value, as after a division by "
        f"zero{f'; first in {first}' * bool(first)}."
    )
    return Finding("impossible_values", "warning", message, "To give those rows a value, use if().", (name,))


def _with_sources(table: Table, names: Collection[str], **steps: object) -> Preparation:
    """Notes what the file's own columns hold, so that new rows can be read alike and a form can ask for them."""
    preparation = table.preparation
    new = {
        name: _described(table.originals.get(name, table.frame[name]))
        for name in names
        if name not in preparation.derived and name not in preparation.sources
    }
    return preparation.model_copy(update={"sources": preparation.sources | new} | steps)


def _described(column: pd.Series) -> SourceColumn:
    kind, sample = kind_of(column), column.iloc[:: len(column) // _SAMPLE_ROWS + 1].dropna()
    if kind == "date" or sample.empty:
        return SourceColumn(kind=kind, typical=None if sample.empty else str(sample.median().date()))
    codes, values = values_of(sample)
    if len(values) <= _MOST_LEVELS and (kind == "label" or (len(values) < len(sample) / 4 and len(values) <= 12)):
        return SourceColumn(kind=kind, typical=values[np.bincount(codes).argmax()], levels=tuple(values))
    return SourceColumn(kind=kind, typical=f"{sample.median():.6g}" if kind == "number" else None)


def step_order(preparation: Preparation) -> list[str]:
    """The file's columns that get labels, then the derived ones, each of which is labelled as soon as it is made."""
    return [*(name for name in preparation.labels if name not in preparation.derived), *preparation.derived]


def inputs_of(name: str, preparation: Preparation) -> list[str]:
    """The columns that a derived one is directly made of."""
    return parse_expression(preparation.derived[name], [*preparation.sources, *preparation.derived]).columns


def ancestors_of(name: str, preparation: Preparation) -> list[str]:
    """Every column that this one is made from, each after those that it needs, and last the column itself."""
    found = {name: None}
    for derived in reversed(preparation.derived):
        if derived in found:
            found |= dict.fromkeys(inputs_of(derived, preparation))
    places = {derived: place for place, derived in enumerate(preparation.derived)}
    return sorted(found, key=lambda column: places.get(column, -1))


def leaks_into(response: str, predictor: str, preparation: Preparation) -> bool:
    """Whether the predictor is made from the response, or from a column that alone decides the response."""
    if not preparation.derived:
        return False
    return any(is_decided_by(response, [name], preparation) for name in ancestors_of(predictor, preparation))


def is_decided_by(name: str, columns: Collection[str], preparation: Preparation) -> bool:
    """Whether a column can be worked out from these."""
    decided = set(columns)
    for step in ancestors_of(name, preparation):
        if step in preparation.derived and (inputs := inputs_of(step, preparation)) and decided.issuperset(inputs):
            decided.add(step)
    return name in decided
