"""Makes pieces of text that were typed one by one read as they would in a single file, or says why they cannot."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa

from linearlab.findings import Finding
from linearlab.preparation import Preparation, Table, kind_of
from linearlab.reading.labels import read_labels
from linearlab.reading.numerals import is_currency
from linearlab.reading.preparation import Style
from linearlab.reading.remarks import QUESTIONS

_MOST_LABELS = 5_000


@dataclass(frozen=True)
class Reading:
    """How one piece was read. A column with no values has no kind, and one with many labels lists none."""

    place: str
    kinds: dict[str, str]
    styles: dict[str, Style]
    labels: dict[str, Counter[str]]
    findings: tuple[Finding, ...]
    unusable: Mapping[str, str]

    @classmethod
    def of(cls, place: str, table: Table) -> "Reading":
        kinds: dict[str, str] = {name: kind_of(c) for name, c in table.frame.items() if c.notna().any()}
        kinds |= {f.columns[0]: QUESTIONS[f.code].kind for f in table.findings if f.code in QUESTIONS}
        texts = [name for name, column in table.frame.items() if kinds.get(name) == "label" and column.dtype == "str"]
        counts = {name: table.frame[name].value_counts() for name in texts}
        labels = {name: Counter(found.to_dict()) for name, found in counts.items() if len(found) <= _MOST_LABELS}
        return cls(place, kinds, table.preparation.styles, labels, table.findings, table.unusable)

    def style(self, column: str) -> Style:
        return self.styles.get(column, Style())

    def assumed(self, column: str) -> bool:
        return any(f.code == "convention_assumed" and column in f.columns for f in self.findings)


@dataclass(frozen=True)
class Agreement:
    """`spellings` maps each column's labels to their usual spelling, or to None for one that means missing."""

    styles: dict[str, Style] = field(default_factory=dict)
    spellings: dict[str, dict[str, str | None]] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    unusable: dict[str, str] = field(default_factory=dict)


def second_readings(
    readings: Sequence[Reading], columns: Sequence[str], preparation: Preparation
) -> Iterator[tuple[int, Preparation]]:
    """The pieces that other pieces throw light on, each with the options to read it again by."""
    kinds = {name: {reading.kinds[name] for reading in readings if name in reading.kinds} for name in columns}
    conventions = {name: _convention(readings, name, kinds[name]) for name in columns}
    for number, reading in enumerate(readings):
        # Among labels NA can be a label, though a piece with nothing else takes it for missing.
        types = {name: "label" for name in columns if kinds[name] == {"label"} and name not in reading.kinds}
        # With nothing to go by, a piece takes 1.234 for a decimal and has doubts about the rest.
        styles = {
            name: reading.style(name).model_copy(update={"convention": convention})
            for name, convention in conventions.items()
            if convention and not reading.style(name).convention and (convention == "," or name in reading.unusable)
        }
        if reading.kinds and (types or styles):
            yield number, preparation.model_copy(update={"types": types | preparation.types, "styles": styles})


def _convention(readings: Sequence[Reading], column: str, kinds: set[str]) -> str:
    """The column's one decimal mark or date order, failing which that of the other columns."""
    known = {choice for kind in kinds - {"label"} for choice in QUESTIONS[f"ambiguous_{kind}"].answers}
    own = {reading.style(column).convention for reading in readings} & known
    shown = own or {style.convention for reading in readings for style in reading.styles.values()} & known
    return shown.pop() if len(shown) == 1 else ""


def agreed(readings: Sequence[Reading], columns: Sequence[str], preparation: Preparation) -> Agreement:
    agreement = Agreement(findings=_findings(readings))
    for name in columns:
        holders = [reading for reading in readings if name in reading.kinds]
        if conflict := next(_conflicts(name, holders), None):
            agreement.unusable[name] = conflict
        elif holders:
            agreement.styles[name] = max((r.style(name) for r in holders), key=lambda s: (s.unit, s.convention))
            if all(name in reading.labels for reading in holders) and preparation.types.get(name) != "text":
                counts = sum((reading.labels[name] for reading in holders), Counter[str]())
                written = [label for label, _ in counts.most_common()]  # The first spelling of a label is kept.
                usual, agreement.styles[name], _ = read_labels(name, pa.chunked_array([written]), preparation.case)
                if usual.tolist() != written:
                    agreement.spellings[name] = dict(zip(written, usual, strict=True))
    return agreement


def _conflicts(name: str, holders: Sequence[Reading]) -> Iterator[str]:
    def both(places: Mapping[str, str]) -> str:
        return " but ".join(f"{what} in {place}" for what, place in list(places.items())[:2])

    yield from (f"In {reading.place}: {reading.unusable[name]}" for reading in holders if name in reading.unusable)
    if len(kinds := {f"{reading.kinds[name]}s": reading.place for reading in holders}) > 1:
        yield f"'{name}' holds {both(kinds)}. Correct the files, or give the column's type as an option."
    units = {reading.style(name).unit: reading.place for reading in holders}
    if len(units) > 1 and not (len(units) == 2 and "" in units and is_currency(max(units))):
        written = {f"in {unit}" if unit else "bare": place for unit, place in units.items()}
        yield f"The numbers in '{name}' are {both(written)}. Write them in one unit."
    conventions = {f"'{r.style(name).convention}'": r.place for r in holders if r.style(name).convention}
    if len(conventions) > 1 and any(reading.assumed(name) for reading in holders):
        yield f"'{name}' would be read by the convention {both(conventions)}. Give decimal or date_order as an option."


def _findings(readings: Sequence[Reading]) -> tuple[Finding, ...]:
    """Each kind of remark once, from the first piece that has it."""
    alike: dict[object, list[tuple[str, Finding]]] = {}
    for reading in readings:
        for finding in reading.findings:
            alike.setdefault((finding.code, finding.columns), []).append((reading.place, finding))
    return tuple(
        replace(
            first, message=f"In {place}{f', and likewise in {len(others):,} more' if others else ''}: {first.message}"
        )
        for (place, first), *others in alike.values()
    )
