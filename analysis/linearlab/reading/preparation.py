"""How a file is read and what the user changed in it. It is saved with a model, and holds no data rows."""

import hashlib
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, StringConstraints, ValidationError, field_validator

from linearlab.findings import InputError, unknown
from linearlab.reading.spelling import value_text
from linearlab.spec import Record

Kind = Literal["number", "date", "label"]
ColumnType = Literal["number", "date", "label", "text"]

# The options that answer a question about values, and so hold for new rows too.
ANSWERS = ("decimal", "date_order", "last_year", "censored", "case")
# The options that work on the typed table, and so need no new reading of the file.
STEPS = ("labels", "derived", "pooled", "filters", "where", "drop_rows", "display_names", "units")
NewLabel = Annotated[str, StringConstraints(pattern=r"\S")]
POOLED_LABEL = "Other (pooled)"


class Filter(Record):
    """Keeps the rows whose value is from `low` to `high`, or is one of `labels`."""

    low: float | date | None = None
    high: float | date | None = None
    labels: tuple[str, ...] | None = None

    def __str__(self) -> str:
        if self.labels is not None:
            return "one of " + ", ".join(self.labels)
        ends = {"at least": self.low, "at most": self.high}
        shown = {side: f"{end:.12g}" if isinstance(end, float) else end for side, end in ends.items()}
        return " and ".join(f"{side} {end}" for side, end in shown.items() if end is not None)


class Style(Record):
    """How a column was written: its decimal mark or date order, its unit, its words for no and yes."""

    convention: str = ""
    unit: str = ""
    no_yes: tuple[str, str] | None = None
    # From an SPSS, Stata or SAS file: the variable's label, its codes' labels, and the ranges that mean missing.
    name: str = ""
    value_labels: dict[str, str] = {}
    missing: tuple[tuple[float, float], ...] = ()


class SourceColumn(Record):
    """A column that a step reads: what it holds, a usual value, and its values if they are few."""

    kind: Kind
    typical: str | None = None
    levels: tuple[str, ...] = ()


class Preparation(Record):
    """The options of `read_table`. One that is left out is worked out from the file."""

    encoding: str | None = None
    separator: str | None = Field(None, pattern=r"^[\x01-\x09\x1c-\x21\x23-\x2f:;@^|~]$")
    sheet: str | None = None
    header: int | None = Field(None, ge=0)
    footer: int | None = Field(None, ge=0, le=10_000)
    ragged: Literal["skip", "pad"] | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    # The latest year that two digits can stand for.
    last_year: int | None = Field(None, ge=1100, le=2200)
    # What <0.5 and >90 count as: the limit, half of a lower limit, or missing.
    censored: Literal["limit", "half", "missing"] | None = None
    case: Literal["merge", "keep"] | None = None
    # Lines to read as data, and lines to leave out, whatever they look like.
    keep: tuple[PositiveInt, ...] = ()
    skip: tuple[PositiveInt, ...] = ()

    types: dict[str, ColumnType] = Field(default_factory=dict)
    missing_codes: dict[str, tuple[float | str, ...]] = Field(default_factory=dict)
    filters: dict[str, Filter] = Field(default_factory=dict)
    pooled: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    # Column -> value -> its new label, in the labels' order.
    labels: dict[str, dict[str, NewLabel]] = Field(default_factory=dict)
    # New column -> its expression, in the order that they are worked out.
    derived: dict[str, str] = Field(default_factory=dict)
    # Conditions that a row must meet, and rows to leave out, by their numbers in the file.
    where: tuple[str, ...] = ()
    drop_rows: tuple[PositiveInt, ...] = ()
    # What tables and charts call a column.
    display_names: dict[str, str] = Field(default_factory=dict)
    units: dict[str, str] = Field(default_factory=dict)

    # Learned, not chosen: later files are read the same way.
    styles: dict[str, Style] = Field(default_factory=dict)
    found_encoding: str | None = None
    sources: dict[str, SourceColumn] = Field(default_factory=dict)

    @field_validator("labels", mode="before")
    @classmethod
    def _as_texts(cls, labels: Any) -> Any:
        if not (isinstance(labels, Mapping) and all(isinstance(each, Mapping) for each in labels.values())):
            return labels
        return {
            column: {value_text(value): new if new is None else value_text(new) for value, new in each.items()}
            for column, each in labels.items()
        }

    @field_validator("where", mode="before")
    @classmethod
    def _as_several(cls, conditions: Any) -> Any:
        return (conditions,) if isinstance(conditions, str) else conditions

    @classmethod
    def of(cls, **options: Any) -> Self:
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as invalid:
            error = invalid.errors()[0]
        option = error["loc"][0]
        if option not in cls.model_fields:
            raise unknown("option", option, cls.model_fields)
        advice = "Give one punctuation mark, a space or a tab" if option == "separator" else error["msg"]
        raise InputError(f"The option {option} cannot be {error['input']!r}. {advice.replace('Input', 'It')}.")

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments of `read_table` that were given, as plain JSON values."""
        return self.model_dump(mode="json", exclude_defaults=True, exclude={"styles", "found_encoding", "sources"})

    @property
    def without_steps(self) -> Self:
        blank = type(self)()
        return self.model_copy(update={step: getattr(blank, step) for step in (*STEPS, "sources")})

    def display_name(self, column: str, with_unit: bool = True) -> str:
        name = self.display_names.get(column) or self.styles.get(column, Style()).name or column
        return f"{name} ({self.units[column]})" if with_unit and self.units.get(column) else name

    def digest_with(self, digest: str) -> str:
        """The digest of what these options make of the data that has `digest`."""
        return hashlib.sha256(f"{digest}{self.model_dump_json()}".encode()).hexdigest()

    def __hash__(self) -> int:
        return hash(self.model_dump_json())
