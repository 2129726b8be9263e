"""Text -> labels, with the spellings of each label brought together."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from linearlab.findings import Finding, in_code, quoted
from linearlab.reading.cells import as_strings, distinct
from linearlab.reading.preparation import Style
from linearlab.reading.spelling import (
    NO,
    NOT_AVAILABLE,
    SPREADSHEET_ERROR,
    YES,
    cased_key,
    is_case_incidental,
    label_key,
    labels_among,
    tidy,
    unescaped,
)

CASE_KEPT = "labels_kept_apart"
# With more than this a column holds names or IDs, in which case can matter.
_MOST_MERGED = 5_000
_PROTECTED = re.compile(r"""'(.*)'|="(.*)"|""", re.S)
_DECIMAL = re.compile(r"-?\d+\.\d+")
_ERROR = re.compile(SPREADSHEET_ERROR, re.I)


def read_labels(
    name: str, cells: pa.ChunkedArray, case: str | None = None, missing: Collection[str] = ()
) -> tuple[pd.Series, Style, list[Finding]]:
    """`missing` labels do not count against a column being one of yes and no. They are blanked later."""
    texts, codes = distinct(cells[: 4 * _MOST_MERGED])
    if len(texts) <= _MOST_MERGED and len(codes) < len(cells):
        texts, codes = distinct(cells)
    if len(texts) > _MOST_MERGED:
        return as_written(pc.utf8_trim_whitespace(cells)), Style(), []
    spellings = [unescaped(text) for text in _unwrapped([tidy(text) for text in texts.to_pylist()])]
    keys = ["" if _ERROR.fullmatch(spelling) else label_key(spelling) for spelling in spellings]
    ignored = set(map(label_key, labels_among(spellings, missing)))
    apart: dict[str, list[str]] = {}
    if answers := _is_yes_no(set(keys) - ignored):
        keys = [key if key in ignored else "yes" if key in YES else "no" if key in NO else "" for key in keys]
    else:
        # As labels, 250.0 and 250.00 are two codes.
        keys = [
            spelling if _DECIMAL.fullmatch(spelling) else key for key, spelling in zip(keys, spellings, strict=True)
        ]
        apart = {} if case == "merge" else _kept_apart(keys, spellings, case == "keep")
        keys = [cased_key(spelling) if key in apart else key for key, spelling in zip(keys, spellings, strict=True)]

    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for key, spelling, count in zip(keys, spellings, np.bincount(codes, minlength=len(keys)), strict=True):
        counts[key][spelling] += count
    blanked = [spelling for spelling in counts.pop("", ()) if spelling]
    usual = {key: max(found, key=found.__getitem__) for key, found in counts.items()}

    findings = []
    if merged := [f"{quoted(found)} as '{usual[key]}'" for key, found in counts.items() if len(found) > 1]:
        message = f"'{name}' reads {'; '.join(merged[:3])}{', and so on' if merged[3:] else ''}."
        findings.append(Finding("labels_merged", "info", message, "To keep them apart, set its type to text.", (name,)))
    if apart and case is None:
        message = f"In '{name}', {quoted(next(iter(apart.values())))} are kept apart, since case may matter."
        remedy = "If it does not, merge them on the Data page" + in_code("case='merge'") + "."
        findings.append(Finding(CASE_KEPT, "warning", message, remedy, (name,)))
    if blanked:
        message = f"Counted {quoted(blanked)} as missing in '{name}'."
        findings.append(Finding("missing_words", "info", message, columns=(name,)))
    labels = pa.array([usual.get(key) for key in keys], pa.large_string()).take(codes)
    return as_strings(labels), Style(no_yes=(usual["no"], usual["yes"]) if answers else None), findings


def _kept_apart(keys: list[str], spellings: list[str], keeps_all: bool) -> dict[str, list[str]]:
    """The labels whose spellings differ by case in a way that may carry meaning."""
    forms: dict[str, dict[str, None]] = defaultdict(dict)
    for key, spelling in zip(keys, spellings, strict=True):
        forms[key][cased_key(spelling)] = None
    if forms.keys() - {""} == {"m", "f"} and not keeps_all:
        return {}
    return {
        key: list(found)
        for key, found in forms.items()
        if key and len(found) > 1 and (keeps_all or not is_case_incidental(found))
    }


def as_written(cells: pa.ChunkedArray) -> pd.Series:
    return as_strings(pc.if_else(pc.equal(cells, ""), None, cells))


def _is_yes_no(keys: Iterable[str]) -> bool:
    found = set(keys) - NOT_AVAILABLE - {""}
    # Single letters are as likely to be grades or codes, unless they are just one pair.
    only_letters = len(found) > 2 and all(len(key) == 1 for key in found) and not found <= set("yn10")
    return bool(found & YES and found & NO and found <= YES | NO) and not only_letters


def _unwrapped(spellings: list[str]) -> list[str]:
    """Without the quotes that some programs put round every label."""
    wrapped = [_PROTECTED.fullmatch(spelling) for spelling in spellings]
    return [match[1] or match[2] or "" for match in wrapped if match] if all(wrapped) else spellings
