"""Text -> labels, with the spellings of each label brought together."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from linearlab.findings import Finding, quoted
from linearlab.reading.cells import as_strings, distinct
from linearlab.reading.preparation import Style
from linearlab.reading.spelling import NO, NOT_AVAILABLE, SPREADSHEET_ERROR, YES, label_key, tidy

# With more than this a column holds names or IDs, in which case can matter.
_MOST_MERGED = 5_000
_PROTECTED = re.compile(r"""'(.*)'|="(.*)"|""", re.S)
_ERROR = re.compile(SPREADSHEET_ERROR, re.I)


def read_labels(name: str, cells: pa.ChunkedArray) -> tuple[pd.Series, Style, list[Finding]]:
    texts, codes = distinct(cells[: 4 * _MOST_MERGED])
    if len(texts) <= _MOST_MERGED and len(codes) < len(cells):
        texts, codes = distinct(cells)
    if len(texts) > _MOST_MERGED:
        return as_written(pc.utf8_trim_whitespace(cells)), Style(), []
    spellings = _unwrapped([tidy(text) for text in texts.to_pylist()])
    keys = ["" if _ERROR.fullmatch(spelling) else label_key(spelling) for spelling in spellings]
    if answers := _is_yes_no(keys):
        keys = ["yes" if key in YES else "no" if key in NO else "" for key in keys]

    counts: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for key, spelling, count in zip(keys, spellings, np.bincount(codes, minlength=len(keys)), strict=True):
        counts[key][spelling] += count
    blanked = [spelling for spelling in counts.pop("", {}) if spelling]
    usual = {key: max(found, key=found.__getitem__) for key, found in counts.items()}

    findings = []
    if merged := [f"{quoted(found)} as '{usual[key]}'" for key, found in counts.items() if len(found) > 1]:
        message = f"'{name}' reads {'; '.join(merged[:3])}{', and so on' if merged[3:] else ''}."
        findings.append(Finding("labels_merged", "info", message, "To keep them apart, set its type to text.", (name,)))
    if blanked:
        message = f"Counted {quoted(blanked)} as missing in '{name}'."
        findings.append(Finding("missing_words", "info", message, columns=(name,)))
    labels = pa.array([usual.get(key) for key in keys], pa.large_string()).take(codes)
    return as_strings(labels), Style(no_yes=(usual["no"], usual["yes"]) if answers else None), findings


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
