"""Gives a column's values new labels, which renames, merges and orders them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from linearlab.findings import InputError
from linearlab.preparation.ordering import in_natural_order
from linearlab.reading.frames import kind_of
from linearlab.reading.preparation import Preparation, SourceColumn, Style
from linearlab.reading.spelling import NO, YES, is_affirmative, label_key, labels_among, value_text

MOST_VALUES = 2_000


def values_of(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's code, -1 if it is missing, and the different values as text, in their order."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes, [value_text(value) for value in column.dtype.categories]
    codes, values = pd.factorize(column)
    ordered = in_natural_order(values.tolist())
    return np.append(pd.Index(ordered).get_indexer(values), -1)[codes], [value_text(value) for value in ordered]


def relabelled(
    column: pd.Series, labels: Mapping[str, str], codes_of: Mapping[str, str] = {}
) -> tuple[pd.Series, list[str]]:
    """The column, and the keys that no row has. Values that are not named keep their label, and come last.

    `codes_of` gives the code behind each of a file's own value labels, by which a key may name it too.
    """
    if kind_of(column) == "date":
        raise InputError(f"'{column.name}' holds dates, which take no labels. Derive a part, such as its month, first.")
    codes, values = values_of(column)
    renamed: dict[str, str] = {}
    unmatched, known = [], set(values)
    for key, label in labels.items():
        found = [key] if key in known else labels_among(values, [key]) or [v for v in values if codes_of.get(v) == key]
        renamed |= {value: label for value in found if value == key or value not in labels}
        unmatched += [key] * (not found)
    names = [renamed.get(value, value) for value in values]
    order = pd.Index(list(dict.fromkeys([*labels.values(), *names])), dtype="str")
    new_codes = np.append(order.get_indexer(names), -1)[codes]
    return pd.Series(
        pd.Categorical.from_codes(new_codes, order, ordered=True), column.index, name=column.name
    ), unmatched


def is_labelled(preparation: Preparation, column: str) -> bool:
    """Whether the user or the file gave the column's values their labels."""
    return column in preparation.labels or bool(preparation.styles.get(column, Style()).value_labels)


def labelled_event(preparation: Preparation, column: str) -> str | None:
    """The label that a response's 1 or yes was given, if its 0 or no got another."""
    labels = preparation.labels.get(column) or preparation.styles.get(column, Style()).value_labels
    yes, no = ([label for key, label in labels.items() if label_key(key) in words] for words in (YES, NO))
    is_plain = len(labels) == 2 and len(yes) == len(no) == 1 and yes != no
    return yes[0] if is_plain and not any(map(is_affirmative, labels.values())) else None


def is_prepared(column: pd.Series, labels: Mapping[str, str]) -> bool:
    """Whether `relabelled` made this very column, so that its labels must not be replaced again."""
    new, dtype = list(dict.fromkeys(labels.values())), column.dtype
    return isinstance(dtype, pd.CategoricalDtype) and dtype.ordered and dtype.categories[: len(new)].tolist() == new


def holds_new_labels(column: pd.Series, name: str, preparation: Preparation) -> bool:
    """Whether new rows have a label that no raw value of training is, as a prepared file does."""
    labels, raw = preparation.labels[name], preparation.sources.get(name, SourceColumn(kind="label")).levels
    if is_prepared(column, labels):
        return True
    if kind_of(column) != "label" or not (is_new := column.isin({*labels.values()} - {*labels, *raw})).any():
        return False
    if (is_either := column.isin({label for label in labels.values() if labels.get(label, label) != label})).any():
        raise InputError(
            f"'{name}' holds '{column[is_new].iloc[0]}', one of its new labels, so '{column[is_either].iloc[0]}' "
            "may be a new label or a raw value. Give the column as it was before it was labelled."
        )
    return True
