"""Times of day and durations -> numbers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linearlab.reading.cells import Readings, matches, parts

HOURS, MINUTES = "hours on the clock", "minutes on the clock"
_CLOCK = (
    r"(?P<sign>-?)(?:(?P<days>\d+) days?,? )?(?P<first>\d{1,4}):(?P<second>[0-5]\d(?:\.\d+)?)"
    r"(?::(?P<third>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
)
_SPELT = (
    r"(?:pt?)?(?:(?P<days>\d+) ?d(?:ays?)?[t, ]*)?(?:(?P<hours>\d+) ?h(?:rs?|ours?)?,? ?)?"
    r"(?:(?P<minutes>\d+) ?m(?:ins?|inutes?)?,? ?)?(?:(?P<seconds>\d+(?:\.\d+)?) ?s(?:ecs?|econds?)?)?"
)


def are_times(texts: pa.Array) -> bool:
    """Whether most are written as times. 12 m alone is a number with a unit."""
    texts = pc.utf8_lower(texts)
    is_clock, is_spelt = matches(texts, _CLOCK), matches(texts, _SPELT) & matches(texts, r".*\d.*")
    has_times = is_clock | (is_spelt & matches(texts, r".*\d ?[a-z]+,? ?\d.*|pt.*"))
    return bool(has_times.any() and np.mean(is_clock | is_spelt) > 0.6)


def time_readings(texts: pa.Array, unit: str) -> tuple[Readings, str]:
    """In hours; or in minutes, where 45:30 is minutes and seconds. With no `unit`, the texts decide that."""
    texts = pc.utf8_lower(texts)
    clock, spelt, is_clock = parts(texts, _CLOCK), parts(texts, _SPELT), matches(texts, _CLOCK)
    first, second, third = (_number(clock[name]) for name in ("first", "second", "third"))
    is_pair = is_clock & matches(texts, r"-?\d+:[\d.]+")
    if not unit:
        pairs, triples = first[is_pair], first[is_clock & ~is_pair]
        is_short = len(pairs) > 0 and pairs.max() < 60
        is_below = len(triples) > 0 and triples.max() < pairs.min(initial=60)
        unit = (
            MINUTES if is_short and (pairs.max() > 24 or is_below or matches(texts, r"\d+:\d+\.\d+").any()) else HOURS
        )
    first = np.where(matches(clock["half"], "[ap]m"), first % 12 + 12 * matches(clock["half"], "pm"), first)
    seconds = 86_400 * _number(clock["days"]) + 3600 * first + 60 * second + third
    seconds = np.where(is_pair & (unit == MINUTES), 60 * first + second, seconds) * np.where(
        matches(clock["sign"], "-"), -1, 1
    )
    lengths = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
    spelt_seconds = sum(length * _number(spelt[name]) for name, length in lengths.items())
    is_spelt = matches(texts, _SPELT) & matches(texts, r".*\d.*")
    values = np.select([is_clock, is_spelt], [seconds, spelt_seconds], np.nan) / (60 if unit == MINUTES else 3600)
    return Readings(dict.fromkeys(".,", values)), unit


def _number(texts: pa.Array) -> np.ndarray:
    return pc.cast(pc.if_else(pc.equal(texts, ""), "0", texts), pa.float64()).to_numpy()
