"""Applies the user's missing codes, pooled labels and filters, and suggests missing codes."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta

import numpy as np
import pandas as pd

from linearlab.findings import Finding, InputError, counted, quoted, unknown
from linearlab.tables.frames import kind_of
from linearlab.tables.preparation import POOLED_LABEL, Filter, Preparation
from linearlab.tables.spelling import NO_VALUE, label_key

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
    if pooled := preparation.pooled.get(name):
        if kind_of(column) != "label":
            raise InputError(f"Only labels can be pooled, and '{name}' holds none. Set its type to label first.")
        column = column.astype("str").mask(_is_among(column, pooled), POOLED_LABEL)
    return column


def prepared(frame: pd.DataFrame, preparation: Preparation) -> tuple[pd.DataFrame, list[Finding]]:
    findings, coded = [], defaultdict(list)
    for name in dict.fromkeys([*preparation.missing_codes, *preparation.pooled]):
        frame[name] = recoded(frame[name], name, preparation)
        if codes := preparation.missing_codes.get(name):
            coded[quoted(map(code_text, codes))].append(name)
        if pooled := preparation.pooled.get(name):
            message = f"Pooled {counted(len(pooled), 'label')} of '{name}' as '{POOLED_LABEL}'."
            findings.append(Finding("pooled", "info", message, columns=(name,)))
    for shown, names in coded.items():
        message = f"Counted {shown} as missing in {quoted(names, 3)}."
        findings.append(Finding("missing_codes", "info", message, columns=tuple(names)))
    if not preparation.filters:
        return frame, findings
    kept = kept_rows(frame, preparation)
    rules = ", and ".join(f"'{name}' is {rule}" for name, rule in preparation.filters.items())
    if not kept.any():
        raise InputError(f"There is no row where {rules}. Widen a filter or remove it.")
    message = f"Kept {kept.sum():,} of {counted(len(frame), 'row')}, where {rules}."
    findings.append(Finding("filtered", "info", message, columns=tuple(preparation.filters)))
    return frame[kept].reset_index(drop=True), findings


def kept_rows(frame: pd.DataFrame, preparation: Preparation) -> np.ndarray:
    kept = np.ones(len(frame), bool)
    for name, rule in preparation.filters.items():
        kept &= _passes(frame[name], name, rule).to_numpy()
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
    labels = column.dropna().unique()
    # A label that is there as written is not also matched loosely: 'Aa' leaves 'aa' alone.
    keys = {label_key(text) for text in set(texts) - set(labels)}
    return column.isin([*texts, *(label for label in labels if keys and label_key(label) in keys)])


def _passes(column: pd.Series, name: str, rule: Filter) -> pd.Series:
    if rule.labels is not None:
        return _is_among(column, rule.labels)
    kind, passes = kind_of(column), column.notna()
    if any(kind != ("date" if isinstance(end, date) else "number") for end in (rule.low, rule.high) if end is not None):
        raise InputError(f"'{name}' holds {kind}s, so it cannot be {rule}. Change or remove that filter.")
    if rule.low is not None:
        passes &= column >= (pd.Timestamp(rule.low) if kind == "date" else rule.low)
    if isinstance(rule.high, date):
        passes &= column < pd.Timestamp(rule.high) + timedelta(days=1)
    elif rule.high is not None:
        passes &= column <= rule.high
    return passes
