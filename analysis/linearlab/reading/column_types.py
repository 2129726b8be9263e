"""Types a file's columns, and settles their decimal marks and date orders together."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from linearlab.reading.cells import Readings, matches, plain
from linearlab.reading.dates import have_short_years
from linearlab.reading.drafts import Draft, blanked_where, figures_in, read_distinct, words_of
from linearlab.reading.labels import as_written, read_labels
from linearlab.reading.limits import THREADS
from linearlab.reading.preparation import ColumnType, Preparation, Style
from linearlab.reading.typed_column import Question, TypedColumn

_DOUBTS = {
    "ambiguous_number": "in '{}', the mark could be a decimal mark or a thousands mark",
    "ambiguous_date": "in '{}', either the day or the month could come first",
    "ambiguous_year": "in '{}', the year could be in this century or the last",
    "censored_values": "'{}' gives only a limit, and leaving out such extremes would bias a fit",
}


def read_columns(
    cells: dict[str, pa.ChunkedArray | TypedColumn],
    types: Mapping[str, ColumnType],
    preparation: Preparation,
    trust_point: bool,
    is_stored: bool = False,
) -> dict[str, TypedColumn]:
    """Empties `cells` as it goes, to free their memory.

    A column's own cells settle its decimal mark or date order. Failing that, the option does, then the other
    columns if they agree, then the style learned earlier. With `trust_point`, 1.234 is last of all a decimal.
    With `is_stored`, a cell such as 2.5 may be a workbook's stored number, and shows nothing of how text is written.
    """
    blanked: dict[str, frozenset[str]] = {}

    doubted: dict[str, pa.ChunkedArray] = {}

    def draft(name: str, has_commas: bool = preparation.decimal == ",") -> TypedColumn | Draft:
        codes = [code.strip() for code in preparation.missing_codes.get(name, ()) if isinstance(code, str)]
        if isinstance(written := cells.pop(name), TypedColumn):
            return _as_stored(written) if is_stored else written
        if types.get(name) == "text":
            return TypedColumn("text", as_written(written))
        lowered = pa.array([code.lower() for code in codes], pa.string())
        column = blanked_where(written, lambda texts: pc.is_in(pc.utf8_lower(texts), lowered)) if codes else written
        is_label = types.get(name) == "label" or (
            name not in types and column.null_count == len(column) > written.null_count
        )
        if (
            is_label
            or (
                found := figures_in(name, column, types.get(name), preparation, None if has_commas else not trust_point)
            )
            is None
        ):
            return TypedColumn("label", *read_labels(name, written, preparation.case, codes))
        if isinstance(found, TypedColumn) and found.question:
            doubted[name] = written
        if codes:
            blanked[name] = frozenset(word.lower() for word in words_of(pc.unique(written.filter(column.is_null()))))
        return _as_stored(found) if is_stored else found

    names = list(cells)
    with ThreadPoolExecutor(THREADS) as pool:
        drafts = dict(zip(names, pool.map(draft, names), strict=True))
    if any(found.style.convention == "," for found in drafts.values()):  # Then 1,3 is no list of answers.
        cells |= doubted
        drafts |= {name: draft(name, True) for name in list(doubted)}
    options: dict[str, str | None] = {"number": preparation.decimal, "date": preparation.date_order}
    shown = {kind: {d.style.convention for d in drafts.values() if d.kind == kind} - {""} for kind in options}

    def settled(name: str, found: TypedColumn | Draft) -> TypedColumn:
        others = shown.get(found.kind, set())
        likely = "".join(others) if len(others) == 1 else preparation.styles.get(name, Style()).convention
        point_stands = trust_point and "," not in others
        if isinstance(found, TypedColumn) and found.unproven is not None:
            convention = preparation.decimal or likely
            if convention == "," or not (convention or point_stands):
                found = read_distinct(found.unproven, "number", True, None, preparation)
        is_mixed = isinstance(found, Draft) and len(found.readings.proven) > 1
        given = found.style.convention or options.get(found.kind)
        style = found.style.model_copy(update={"convention": given or ("" if is_mixed else likely)})
        if isinstance(found, TypedColumn):
            return replace(found, style=style, unproven=None)
        return _finished(found, style, point_stands and not is_mixed, not given, preparation)

    return {
        name: replace(settled(name, drafts.pop(name)), codes_found=blanked.get(name, frozenset())) for name in names
    }


def _as_stored(found: TypedColumn | Draft) -> TypedColumn | Draft:
    if found.kind != "number":
        return found
    if isinstance(found, TypedColumn):
        return replace(found, style=Style(), shows_convention=False) if found.style.convention == "." else found
    point, comma = found.readings.values.values()
    is_bare = matches(found.texts, r"-?\d+\.\d+(e[-+]\d+)?") & np.isnan(comma)
    return replace(found, readings=Readings({".": point, ",": np.where(is_bare, point, comma)}))


def _finished(draft: Draft, style: Style, trust_point: bool, is_assumed: bool, told: Preparation) -> TypedColumn:
    doubtful = draft.readings.doubtful & ~draft.strays
    if style.convention != "," and trust_point and draft.kind == "number":
        doubtful &= matches(draft.texts, ".*,.*")
    values = pd.Series(draft.readings.under(style.convention)).mask(draft.strays)
    is_censored = (draft.sides != 0) & values.notna().to_numpy()
    if told.censored == "half" and draft.kind == "number":
        values = values.mask(draft.sides < 0, values / 2)
    elif told.censored != "limit":
        values = values.mask(is_censored)
    is_short = values.notna().to_numpy() & (draft.kind == "date" and have_short_years(plain(draft.texts)))
    doubts = {
        f"ambiguous_{draft.kind}": doubtful & (not style.convention),
        "censored_values": is_censored & (not told.censored),
    }
    if is_short.any() and not told.last_year:
        doubts["ambiguous_year"] = _far_ahead(values, is_short)
    code = next((code for code, texts in doubts.items() if texts.any()), None)
    return TypedColumn(
        draft.kind,
        pd.Series(values.to_numpy()[draft.codes]),
        style,
        unread=draft.cells(draft.strays),
        question=Question(code, _DOUBTS[code], draft.cells(doubts[code])) if code else None,
        written=as_written(draft.texts.take(draft.codes)) if code else None,
        missing_words=words_of(draft.texts.filter(~draft.readings.readable & ~draft.strays)),
        is_assumed=is_assumed and bool(style.convention and doubtful.any()),
        shows_convention=bool(draft.style.convention),
        has_short_years=bool(is_short.any()),
    )


def _far_ahead(dates: pd.Series, has_short_year: np.ndarray) -> np.ndarray:
    """The dates that two digits put ten years ahead; or ahead at all, beside others in the last century."""
    years, now = dates.dt.year.to_numpy(float, na_value=np.nan), date.today().year
    return has_short_year & (years > now + (0 if (years[has_short_year] < 2000).any() else 10))
