"""SPSS, Stata and SAS files -> DataFrames, with their value labels, declared missing values and variable labels."""

import io
from collections import Counter
from typing import IO, Any

import pandas as pd

from linearlab.findings import Finding, InputError, quoted
from linearlab.reading.frames import standard_frame
from linearlab.reading.header import NO_ROWS
from linearlab.reading.limits import MOST_BYTES, check_bytes, check_shape
from linearlab.reading.preparation import Preparation, Style
from linearlab.reading.source import DAMAGED
from linearlab.reading.spelling import value_text


def read_statistical(
    stream: IO[bytes], kind: str, told: Preparation
) -> tuple[pd.DataFrame, dict[str, Style], list[Finding]]:
    """A column whose codes all have labels holds those labels, in the order of the codes."""
    import pyreadstat  # Few files need it.

    content = stream.read(MOST_BYTES + 1)
    check_bytes(len(content))
    read, options = getattr(pyreadstat, f"read_{kind}"), {"encoding": told.encoding} if told.encoding else {}
    try:
        about = read(
            io.BytesIO(content), metadataonly=True, **options, **{"user_missing": True} if kind == "sav" else {}
        )[1]
        check_shape(about.number_rows or 0, about.number_columns)
        frame = read(io.BytesIO(content), **options)[0]
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError, UnicodeError) as error:
        remedy = "" if "encod" not in str(error).lower() else " If its text is in an old encoding, name that."
        raise InputError(DAMAGED + remedy) from None
    if frame.empty:
        raise InputError(NO_ROWS)

    written, frame = list(frame.columns), standard_frame(frame)
    styles, partial = {}, []
    for own, name in zip(written, frame.columns, strict=True):
        if frame[name].dtype == "str":
            frame[name] = frame[name].mask(frame[name].str.strip() == "")
        missing = about.missing_ranges.get(own, [])
        labels = _labels(about.variable_value_labels.get(own, {}), missing, frame[name])
        if labels and told.types.get(name) != "number" and frame[name].dropna().isin(list(labels)).all():
            frame[name] = pd.Categorical(frame[name].map(labels), list(labels.values()), ordered=True)
        else:
            partial += [name] * bool(labels and name not in told.types)
            labels = {}
        styles[name] = Style(
            name=about.column_names_to_labels.get(own) or "",
            value_labels={value_text(code): label for code, label in labels.items()},
            missing=tuple((each["lo"], each["hi"]) for each in missing if not isinstance(each["lo"], str)),
        )
    notes = {
        "declared_missing": (list(about.missing_ranges), "Counted the values that the file declares as missing in {}."),
        "partly_labelled": (partial, "Only some values of {} have labels, so the codes are kept."),
    }
    findings = [
        Finding(code, "info", text.format(quoted(names, 3)), columns=tuple(names))
        for code, (names, text) in notes.items()
        if names
    ]
    return frame, styles, findings


def _labels(given: dict[Any, str], missing: list[dict[str, Any]], column: pd.Series) -> dict[Any, str]:
    """In order of code, without those for missing values. Codes that share a label stay apart."""
    is_text = column.dtype == "str"
    labels = {
        code: label.strip() or value_text(code)
        for code, label in given.items()
        if isinstance(code, str) == is_text and not any(each["lo"] <= code <= each["hi"] for each in missing)
    }
    uses = Counter(labels.values())
    return {code: label + f" ({value_text(code)})" * (uses[label] > 1) for code, label in sorted(labels.items())}
