"""Applies the user's steps to a typed table, and suggests missing codes."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import date, timedelta

import numpy as np
import pandas as pd

from linearlab.findings import Finding, InputError, counted, listed, quoted, unknown
from linearlab.preparation.extending import Columns, step_order, with_derived, with_labels
from linearlab.preparation.labelling import relabelled
from linearlab.preparation.table import Table
from linearlab.reading.frames import kind_of
from linearlab.reading.preparation import POOLED_LABEL, STEPS, Filter, Preparation
from linearlab.reading.spelling import NO_VALUE, label_key, labels_among

UNMATCHED_CODES = "missing_codes_unmatched"
_ROUND_CODE = re.compile(r"-?(9+[789]|8{3,}|7{3,}|9+\.9+)|9|-[1-9]|-[12]00+")


def check_columns(preparation: Preparation, names: Iterable[str]) -> None:
    """For the choices that are made in reading."""
    known = dict.fromkeys(names)
    for name in (*preparation.types, *preparation.missing_codes):
        if name not in known:
            raise unknown("column", name, known)


def without_missing_codes(column: pd.Series, name: str, preparation: Preparation) -> pd.Series:
    return column.mask(_is_among(column, codes)) if (codes := preparation.missing_codes.get(name)) else column


def pooled(column: pd.Series, name: str, labels: Iterable[str]) -> pd.Series:
    if kind_of(column) != "label":
        raise InputError(f"Only labels can be pooled, and '{name}' holds none. Set its type to label first.")
    if not isinstance(column.dtype, pd.CategoricalDtype) or not column.dtype.ordered:
        return column.astype("str").mask(_is_among(column, labels), POOLED_LABEL)
    rare = labels_among(column.dtype.categories, labels)
    kept = {str(label): str(label) for label in column.dtype.categories if label not in rare}
    return relabelled(column, kept | dict.fromkeys(map(str, rare), POOLED_LABEL))[0]


def without_codes(
    frame: pd.DataFrame, preparation: Preparation, blanked: Mapping[str, Collection[str]]
) -> tuple[pd.DataFrame, list[Finding]]:
    """Blanks the missing codes, and says which matched. `blanked` has those that were taken out of the text already."""
    matched, unmatched = defaultdict(list), defaultdict(list)
    for name, codes in preparation.missing_codes.items():
        column, texts = frame[name], list(map(code_text, codes))
        is_code = _is_among(column, codes)
        hits = column[is_code].drop_duplicates()
        found = [text for text in texts if text.strip().lower() in blanked[name] or _is_among(hits, [text]).any()]
        matched[quoted(found)].append(name)
        unmatched[quoted(text for text in texts if text not in found)].append(name)
        frame[name] = column.mask(is_code)
    messages = {
        "missing_codes": (matched, "Counted {} as missing in {}."),
        UNMATCHED_CODES: (unmatched, "No cell of {1} matches {0}, given as missing."),
    }
    return frame, [
        Finding(code, "info", message.format(shown, quoted(names, 3)), columns=tuple(names))
        for code, (columns, message) in messages.items()
        for shown, names in columns.items()
        if shown
    ]


def with_steps(table: Table, chosen: Preparation, is_part: bool = False) -> Table:
    """A table as it was read, with the steps of `chosen`. A part of a table may lack any label, and learns no edges."""
    known = dict.fromkeys([*table.frame, *chosen.derived])
    for name in (*chosen.labels, *chosen.pooled, *chosen.filters, *chosen.display_names, *chosen.units):
        if name not in known:
            raise unknown("column", name, known)
    for name in step_order(chosen):
        if name in chosen.derived:
            learns = "cut_" in chosen.derived[name].lower() and not is_part
            kept = _kept_so_far(table, chosen) if learns else None
            table = with_derived(table, name, chosen.derived[name], kept, not is_part)
        if name in chosen.labels:
            table = with_labels(table, name, chosen.labels[name], not is_part)
    return narrowed(table, chosen, is_part)


def _kept_so_far(table: Table, chosen: Preparation) -> np.ndarray:
    """The rows that pass the filters and conditions whose columns are there by now."""
    kept = ~np.isin(table.row_numbers(np.arange(len(table.frame))), chosen.drop_rows)
    for name in (chosen.filters.keys() & table.frame) - chosen.pooled.keys():
        kept &= passes(table.frame[name], name, chosen.filters[name]).to_numpy()
    for condition in chosen.where:
        with suppress(InputError):
            kept &= Columns.of(table).truth(condition) == 1
    return kept


def narrowed(table: Table, chosen: Preparation, is_part: bool = False) -> Table:
    """The steps that come after labels and derived columns: pooling, the choice of rows, and display names."""
    steps = {step: getattr(chosen, step) for step in STEPS[2:]}
    if not any(steps.values()):
        return table
    frame, findings = table.frame.copy(deep=False), []
    for name, labels in chosen.pooled.items():
        if labels:
            frame[name] = pooled(frame[name], name, labels)
            message = f"Pooled {counted(len(labels), 'label')} of '{name}' as '{POOLED_LABEL}'."
            findings.append(Finding("pooled", "info", message, columns=(name,)))
    preparation = table.preparation.model_copy(update=steps)
    if not (rules := row_rules(chosen)):
        return table.changed(frame, preparation, findings)
    if not is_part and max(chosen.drop_rows, default=0) > len(frame):
        raise InputError(f"There is no row {max(chosen.drop_rows):,} to drop, as the table has {len(frame):,}.")
    truths = [condition_on(table, text, not is_part) for text in chosen.where]
    kept = kept_rows(frame, chosen) & np.all([truth == 1 for truth in truths], axis=0)
    kept[np.array(chosen.drop_rows, int) - 1] = False
    if not (kept.any() or is_part):
        raise InputError(f"There is no row where {', and '.join(rules)}. Widen a filter or remove it.")
    message = f"Kept {kept.sum():,} of {counted(len(frame), 'row')}, where {', and '.join(rules)}."
    if unknown_rows := int(np.any(np.isnan(truths), axis=0).sum()):
        message += f" A missing value leaves that open in {counted(unknown_rows, 'row')}, which are left out too."
    findings.append(Finding("filtered", "info", message, columns=tuple(chosen.filters)))
    return table.changed(frame, preparation, findings).only(kept)


def condition_on(table: Table, text: str, is_strict: bool = True) -> np.ndarray:
    try:
        return Columns.of(table, is_strict).truth(text)
    except InputError as error:
        raise InputError(f"The rows cannot be filtered. {error}") from None


def row_rules(preparation: Preparation) -> list[str]:
    """Each thing that a row has to be, in words."""
    rules = [f"'{name}' is {rule}" for name, rule in preparation.filters.items()]
    rules += [f"({text})" if len(preparation.where) + len(rules) > 1 else text for text in preparation.where]
    return rules + [f"the row is not {listed(preparation.drop_rows, 8).replace(' and ', ' or ')}"] * bool(
        preparation.drop_rows
    )


def kept_rows(frame: pd.DataFrame, preparation: Preparation) -> np.ndarray:
    kept = np.ones(len(frame), bool)
    for name, rule in preparation.filters.items():
        kept &= passes(frame[name], name, rule).to_numpy()
    return kept


def code_text(code: float | str) -> str:
    return code if isinstance(code, str) else f"{code:.15g}"


def likely_missing_codes(column: pd.Series) -> list[float | str]:
    """Words for "no value" among labels; among numbers, a repeated code such as -200 or 999 beyond all the rest."""
    if kind_of(column) == "label":
        labels = column.dropna().unique()
        return [str(label) for label in labels if label_key(label) in NO_VALUE - {"none"}] if len(labels) < 500 else []
    if kind_of(column) == "date":
        return []
    values = column.to_numpy()
    codes: list[float | str] = []
    for end in (np.fmin.reduce(values), np.fmax.reduce(values)):
        if not _ROUND_CODE.fullmatch(code_text(end)):
            continue
        rest = values[(values != end) & ~np.isnan(values)]
        if not len(rest) or (values == end).sum() < 2 or (spread := np.ptp(rest)) == 0:
            continue
        # -1 and 0 beside 1, 2, 3 are a scale, while -1 below counts from 1 is a code.
        gap = np.abs(rest - end).min()
        if gap > max(spread / 2, 1) or (end < 0 <= rest.min() and (gap > 1 or spread > 10)):
            codes.append(float(end))
    return codes


def _is_among(column: pd.Series, wanted: Iterable[float | str]) -> pd.Series:
    texts = [code_text(value) for value in wanted]
    if kind_of(column) == "number":
        return column.isin(pd.to_numeric(pd.Series(texts).str.replace(",", "."), errors="coerce").dropna())
    if kind_of(column) == "date":
        return column.isin(
            pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True).tz_localize(None).dropna()
        )
    return column.isin(labels_among(column.dropna().unique(), texts))


def passes(column: pd.Series, name: str, rule: Filter) -> pd.Series:
    if rule.labels is not None:
        return _is_among(column, rule.labels)
    kind, kept = kind_of(column), column.notna()
    if any(kind != ("date" if isinstance(end, date) else "number") for end in (rule.low, rule.high) if end is not None):
        raise InputError(f"'{name}' holds {kind}s, so it cannot be {rule}. Change or remove that filter.")
    if rule.low is not None:
        kept &= column >= (pd.Timestamp(rule.low) if kind == "date" else rule.low)
    if isinstance(rule.high, date):
        kept &= column < pd.Timestamp(rule.high) + timedelta(days=1)
    elif rule.high is not None:
        kept &= column <= rule.high
    return kept
