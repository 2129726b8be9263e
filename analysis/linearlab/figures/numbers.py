"""Numbers as people read them."""

import math


def number(value: float, digits: int = 4) -> str:
    """Round to significant digits, but never into the whole part: 12,346 and 0.01235."""
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:,.{digits}g}"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else "–" if math.isnan(value) else f"{value:.3f}"
