"""One decimal mark and one date order for a whole file, though it is read a stretch at a time."""

from collections.abc import Iterable

import pandas as pd

from linearlab.preparation import Kind, Preparation, label_key
from linearlab.reading.column_types import read_columns
from linearlab.reading.frames import text_cells
from linearlab.reading.preparation import Style
from linearlab.saved import Model


def in_style_of(model: Model, stretches: Iterable[pd.DataFrame], told: Preparation) -> Model:
    """The model, set to read doubtful cells such as 1,500 and 03/04/2025 as this file writes them.

    What the options say comes first, then what the file shows, then training's style. It reads on only while in doubt.
    """
    amounts = [*([] if model.response.classes else [model.response.column]), *model.spec.roles.values()]
    kinds: dict[str, Kind] = dict.fromkeys(amounts, "number")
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
            elif len(column.doubtful) and not given[kinds[name]]:
                doubted.add(kinds[name])
        if doubted <= {kinds[name] for name in shown}:
            break

    styles = dict(model.preparation.styles)
    for name, kind in kinds.items():
        others = {convention for other, convention in shown.items() if kinds[other] == kind}
        if convention := given[kind] or shown.get(name) or (others.pop() if len(others) == 1 else None):
            styles[name] = styles.get(name, Style()).model_copy(update={"convention": convention})
    return model.model_copy(update={"preparation": model.preparation.model_copy(update={"styles": styles})})
