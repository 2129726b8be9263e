"""The order in which labels are listed."""

import re
from collections.abc import Iterable, Sequence

from linearlab.spec import Label

_MOST_LABELS = 5_000
_BELOW, _ABOVE = "[<≤]=?|under|less than|up to|below|fewer than", "[>≥]=?|over|above|more than"
_BAND = re.compile(
    rf"\s*(?:(?P<below>{_BELOW})|(?P<above>{_ABOVE}))?\s*(?P<bracket>[(\[])?\s*[$€£]?"
    r"(?P<figure>-inf|-?\d+(?(bracket)|(?:,\d{3})*)(?:\.\d+)?(?:e[-+]\d+)?)(?P<thousands>k\b)?",
    re.I,
)


def alphabetical(level: Label) -> tuple[bool, Label]:
    """Sorts numbers before texts. The first level in this order is the usual reference."""
    return isinstance(level, str), level


def are_bands(levels: Sequence[Label]) -> bool:
    """Whether most labels start with a figure, as '<25' and '25-29' do."""
    return 0 < len(levels) <= _MOST_LABELS and 2 * sum(
        isinstance(each, str) and bool(_BAND.match(each)) for each in levels
    ) >= len(levels)


def in_natural_order(levels: Iterable[Label]) -> list[Label]:
    """Bands by their figures, and any other labels alphabetically."""
    ordered = sorted(levels, key=alphabetical)
    return sorted(ordered, key=_place) if are_bands(ordered) else ordered


def _place(level: Label) -> tuple[float, int]:
    if not isinstance(level, str):
        return level, 0
    if not (band := _BAND.match(level)):
        return float("inf"), 0
    figure = float(band["figure"].replace(",", "")) * (1000 if band["thousands"] else 1)
    return figure, bool(band["above"]) - bool(band["below"])
