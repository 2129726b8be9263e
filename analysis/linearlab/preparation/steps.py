"""Applies the user's missing codes, pooled labels and filters, and suggests missing codes."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from linearlab.findings import Finding, InputError, counted, quoted, unknown
from linearlab.preparation.table import Table
from linearlab.reading.frames import kind_of
from linearlab.reading.preparation import POOLED_LABEL, Filter, Preparation
from linearlab.reading.spelling import NO_VALUE, label_key, labels_among

UNMATCHED_CODES = "missing_codes_unmatched"
_ROUND_CODE = re.compile(r"-?(9+[789]|8{3,}|7{3,}|9+\.9+)|9|-[1-9]|-[12]00+")


def check_columns(preparation: Preparation, names: Iterable[str]) -> None:
    known = dict.fromkeys(names)
    for name in (*preparation.types, *preparation.missing_codes, *preparation.filters, *preparation.pooled):
        if name not in known:
            raise unknown("column", name, known)


def recoded(column: pd.Series, name: str, preparation: Preparation) -> pd.Series:
    """The column with its missing codes blanked and its rare labels pooled."""
    if codes := preparation.missing_codes.get(name):
        column = column.mask(_is_among(column, codes))
    return _pooled(column, name, labels) if (labels := preparation.pooled.get(name)) else column


def _pooled(column: pd.Series, name: str, labels: Iterable[str]) -> pd.Series:
    if kind_of(column) != "label":
        raise InputError(f"Only labels can be pooled, and '{name}' holds none. Set its type to label first.")
    return column.astype("str").mask(_is_among(column, labels), POOLED_LABEL)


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


def narrowed(table: Table, pooled: Mapping[str, tuple[str, ...]], filters: Mapping[str, Filter]) -> Table:
    """A table that has no pooling or filter yet, with these. The file is not read again."""
    if not (pooled or filters):
        return table
    preparation = table.preparation.model_copy(update={"pooled": dict(pooled), "filters": dict(filters)})
    check_columns(preparation, table.frame.columns)
    frame, findings, positions = table.frame.copy(deep=False), list(table.findings), None
    for name, labels in pooled.items():
        if labels:
            frame[name] = _pooled(frame[name], name, labels)
            message = f"Pooled {counted(len(labels), 'label')} of '{name}' as '{POOLED_LABEL}'."
            findings.append(Finding("pooled", "info", message, columns=(name,)))
    if filters:
        kept = kept_rows(frame, preparation)
        rules = ", and ".join(f"'{name}' is {rule}" for name, rule in filters.items())
        if not kept.any():
            raise InputError(f"There is no row where {rules}. Widen a filter or remove it.")
        message = f"Kept {kept.sum():,} of {counted(len(frame), 'row')}, where {rules}."
        findings.append(Finding("filtered", "info", message, columns=tuple(filters)))
        frame, positions = frame[kept].reset_index(drop=True), np.flatnonzero(kept)
    digest = table.digest and preparation.digest_with(table.digest)
    return replace(
        table, frame=frame, findings=tuple(findings), preparation=preparation, digest=digest, file_positions=positions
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
