"""How a file is read and what the user changed in it. It is saved with a model, and holds no data rows."""

import hashlib
from datetime import date
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, ValidationError

from linearlab.findings import InputError, unknown
from linearlab.spec import Record

Kind = Literal["number", "date", "label"]
ColumnType = Literal["number", "date", "label", "text"]

# The options that answer a question about values, and so hold for new rows too.
ANSWERS = ("decimal", "date_order", "last_year", "censored", "case")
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

    # Learned, not chosen: later files are read the same way.
    styles: dict[str, Style] = Field(default_factory=dict)
    found_encoding: str | None = None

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
        return self.model_dump(mode="json", exclude_defaults=True, exclude={"styles", "found_encoding"})

    def digest_with(self, digest: str) -> str:
        """The digest of what these options make of the data that has `digest`."""
        return hashlib.sha256(f"{digest}{self.model_dump_json()}".encode()).hexdigest()

    def __hash__(self) -> int:
        return hash(self.model_dump_json())
