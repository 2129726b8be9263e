"""New rows as they were written, for a model to read as it read its training rows."""

from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import Any, Self, TypeAlias, TypeVar

import pandas as pd

from linearlab.findings import InputError
from linearlab.model.record import ModelRecord
from linearlab.preparation import Preparation, Table, as_table, label_key, stream_cells
from linearlab.preparation.conforming import CODES, lasting_attrs, source_kinds
from linearlab.preparation.extending import step_order, with_derived, with_labels
from linearlab.preparation.labelling import is_prepared
from linearlab.preparation.loading import table_of_cells, typed_table
from linearlab.reading.clock import HOURS, MINUTES
from linearlab.reading.column_types import read_columns
from linearlab.reading.frames import text_cells
from linearlab.reading.preparation import ANSWERS, Style
from linearlab.reading.source import File, Source, is_unicode, name_of, source_of

Data: TypeAlias = Table | pd.DataFrame | str | PathLike[str]
Model = TypeVar("Model", bound=ModelRecord)


@dataclass(frozen=True, eq=False)
class NewData:
    """A file's `cells` are text, so that no guess at their types comes before the model's reading of them."""

    name: str
    cells: pd.DataFrame
    # The options that a file was read with. A Table or a DataFrame has none, and keeps its types.
    told: Preparation | None = None
    given: Table | None = None
    # How the training table was prepared.
    like: Preparation = field(default_factory=Preparation)

    @classmethod
    def of(cls, data: Data | File, like: Preparation, *, name: str | None = None, **options: Any) -> Self:
        if options and isinstance(data, Table | pd.DataFrame):
            raise InputError(
                f"The option {next(iter(options))} is for reading a file, and this is a table. Leave it out."
            )
        if isinstance(data, Table):
            return cls(data.name, _as_raw(like, data), given=data, like=like)
        if isinstance(data, pd.DataFrame):
            return cls(name or "test data", data, like=like)
        source = source_of(data)
        options = layout_options(source, like, options)
        cells = pd.concat(stream_cells(source, **options), ignore_index=True)
        cells.attrs = lasting_attrs(cells)
        return cls(name or name_of(data), cells, Preparation.of(**options), like=like)

    @cached_property
    def table(self) -> Table:
        """Every column with its type, for those that the model does not read. Training's steps apply where they can."""
        table = self.given or (None if self.told else as_table(self.cells))
        names = table.frame.columns if table else self.cells.columns
        chosen = {
            choice: {name: value for name, value in getattr(self.like, choice).items() if name in names}
            for choice in ("types", "missing_codes")
        }
        answers = {option: getattr(self.told, option, None) or getattr(self.like, option) for option in ANSWERS}
        told = (self.told or Preparation()).model_copy(update=chosen | answers)
        if table is None:
            table = table_of_cells(self.cells, told)
        elif any(chosen.values()):
            table = replace(table, frame=typed_table(table.frame, told).frame)
        for name in [] if self.given else step_order(self.like):
            table = _with_step(table, name, self.like)
        return replace(table, name=self.name)

    def reader(self, model: Model) -> Model:
        return in_style_of(model, [self.cells], self.told) if self.told else model


def _with_step(table: Table, name: str, like: Preparation) -> Table:
    with suppress(InputError):  # The rows may lack what it is made from.
        if name in like.derived:
            table = with_derived(table, name, like.derived[name], None, is_strict=False)
        if name in like.labels and name in table.frame and not is_prepared(table.frame[name], like.labels[name]):
            table = with_labels(table, name, like.labels[name], is_strict=False)
    return table


def _as_raw(like: Preparation, table: Table) -> pd.DataFrame:
    """Without the labels that the model will give anew, and with its times in the model's hours or minutes."""
    frame, seconds = table.frame.copy(deep=False), {HOURS: 3600, MINUTES: 60}
    for name in table.originals.keys() & like.sources.keys():
        frame[name] = table.originals[name]
    for name, style in table.preparation.styles.items():
        if style.unit in seconds and (unit := like.styles.get(name, style).unit) in seconds and unit != style.unit:
            frame[name] = frame[name] * seconds[style.unit] / seconds[unit]
    frame.attrs = {CODES: {name: s.value_labels for name, s in table.preparation.styles.items() if s.value_labels}}
    return frame


def layout_options(source: Source, like: Preparation, options: dict[str, Any]) -> dict[str, Any]:
    """The options given, and those that training's file needed, if this file seems to need them too."""
    trained = {
        name: value
        for name in ("encoding", "separator", "sheet", "header")
        if (value := getattr(like, name)) is not None
    }
    trained |= {"encoding": like.found_encoding} if like.found_encoding else {}
    if not trained.keys() - options.keys():
        return options

    def known_columns(tried: dict[str, Any]) -> int:
        with suppress(InputError), closing(stream_cells(source, **tried)) as stretches:
            return len(set(map(label_key, next(stretches).columns)) & set(map(label_key, like.styles)))
        return -1

    if "encoding" in trained and is_unicode(source):
        del trained["encoding"]
    elif "encoding" in trained:  # That of a like file is better than a new guess.
        options = {"encoding": trained["encoding"]} | options
    return max([options, trained | options], key=known_columns)


def in_style_of(model: Model, stretches: Iterable[pd.DataFrame], told: Preparation) -> Model:
    """The model, set to read doubtful cells such as 1,500 and 03/04/2025 as this file writes them.

    What the options say comes first, then what the file shows, then training's style. It reads on only while in doubt.
    """
    amounts = [*([] if model.response.classes else [model.response.column]), *model.spec.roles.values()]
    kinds = source_kinds(dict.fromkeys(amounts, "number"), model.preparation)
    kinds = {name: kind for name, kind in (kinds | model.columns).items() if kind != "label"}
    given = {"number": told.decimal, "date": told.date_order}
    shown: dict[str, str] = {}
    doubted: set[str] = set()
    for cells in stretches:
        written = {label_key(name): column for name, column in cells.items() if column.dtype == "str"}
        texts = {name: text_cells(written[label_key(name)]) for name in kinds if label_key(name) in written}
        for name, column in read_columns(texts, kinds, Preparation(), trust_point=True).items():
            if column.shows_convention:
                shown.setdefault(name, column.style.convention)
            elif column.question and column.question.code == f"ambiguous_{kinds[name]}" and not given[kinds[name]]:
                doubted.add(kinds[name])
        if doubted <= {kinds[name] for name in shown}:
            break

    styles = dict(model.preparation.styles)
    for name, kind in kinds.items():
        others = {convention for other, convention in shown.items() if kinds[other] == kind}
        if convention := given[kind] or shown.get(name) or (others.pop() if len(others) == 1 else None):
            styles[name] = styles.get(name, Style()).model_copy(update={"convention": convention})
    answers = {option: getattr(told, option) for option in ("last_year", "censored") if getattr(told, option)}
    return model.model_copy(update={"preparation": model.preparation.model_copy(update={"styles": styles} | answers)})
