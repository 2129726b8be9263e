"""Text -> dates and times. A time with a zone is moved to UTC."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linearlab.reading.cells import Readings, distinct, matches, parts

_MONTHS = pa.array(["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"])
_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_DATE = (
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<a>\d{{4}}|\d\d?|{_NAME})(?:st|nd|rd|th)?(?P<mark>[-/. 年]) ?"
    rf"(?P<b>\d\d?|{_NAME})(?:st|nd|rd|th)?(?P<next_mark>[-/., 月]{{1,2}})(?P<c>\d{{4}}|\d\d?)日?"
)
_TIME = (
    r"(?:[ t,]+(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<zone_hour>[-+]\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
# The latest year that two digits stand for, as in POSIX.
USUAL_LAST_YEAR = 2068
_SERIAL_EPOCH = np.datetime64("1899-12-30", "us")
_MICROSECONDS_A_DAY = 86_400e6


def plain_dates(cells: pa.ChunkedArray, sample: pa.Array) -> np.ndarray | None:
    """The quick way, for ISO dates."""
    if not matches(sample, r"\d{4}-\d\d-\d\d.*").all():
        return None
    for zone in (None, "UTC"):
        try:
            pc.cast(sample, pa.timestamp("us", zone))
            return pc.cast(cells, pa.timestamp("us", zone)).to_numpy()
        except pa.ArrowInvalid:
            continue
    return None


def date_readings(texts: pa.Array, forced: bool, last_year: int | None = None) -> Readings:
    """Each text read day first and month first. `forced` also accepts 20240131, 2024-01, 2024 and serial numbers."""
    lower = pc.utf8_lower(texts)
    days = pc.replace_substring_regex(lower, r"[ t,]+\d\d?:\d\d.*", "")
    times = pc.replace_substring_regex(lower, r"^[^:]*?([ t,]+\d\d?:\d\d|$)", r"\1", max_replacements=1)
    # Timestamps seldom repeat, but their days and their times do.
    (days, day_codes), (times, time_codes) = (distinct(pa.chunked_array([part])) for part in (days, times))
    time = np.where(matches(times, _TIME), _time_of_day(parts(times, _TIME)), np.timedelta64("NaT", "us"))[time_codes]
    return Readings(
        {order: dates[day_codes] + time for order, dates in _days(days, forced, last_year or USUAL_LAST_YEAR).items()}
    )


def have_short_years(texts: pa.Array) -> np.ndarray:
    return matches(texts, r".*\d.*[-/., a-zA-Z]\d\d(\D.*)?") & ~matches(texts, r"([^:]*\D)?\d{4}.*|.*\D\d{4}")


def _days(texts: pa.Array, forced: bool, last_year: int) -> dict[str, np.ndarray]:
    spaced = pc.replace_substring_regex(texts, rf"^(\d\d?)({_NAME})(\d)", r"\1 \2 \3")
    if forced:
        for short, full in (
            (r"(\d{4})(\d\d)(\d\d)", r"\1-\2-\3"),
            (r"(\d{4}-\d\d)", r"\1-01"),
            (r"(\d{4})", r"\1-1-1"),
        ):
            spaced = pc.replace_substring_regex(spaced, f"^{short}$", full)
    part = parts(spaced, _DATE)
    a, b, c = (_number(part[name]) for name in "abc")
    year_first, long_year = matches(part["a"], r"\d{4}"), matches(part["c"], r"\d{4}")
    month_named_first, month_named_second = matches(part["a"], _NAME), matches(part["b"], _NAME)
    dotted = matches(part["mark"], r"\.")
    # 1.2.10 is a version, and 1 2 10 a list.
    plausible = year_first | month_named_first | month_named_second | matches(part["mark"], "[-/]")
    plausible |= dotted & (long_year | matches(spaced, r"\d\d\.\d\d\.\d\d.*"))
    plausible &= (year_first | matches(part["c"], r"\d\d+")) & ~(month_named_first & month_named_second)
    # 2021.1/4 is a quarter.
    marks = pc.binary_join_element_wise(part["mark"], part["next_mark"], "")
    plausible &= month_named_first | month_named_second | matches(marks, r"(--|//|\.\.|  |年月) ?")

    year = np.where(year_first, a, np.where(long_year, c, last_year - (last_year - c) % 100))
    day_first = _dates(year, b, np.where(year_first, c, a), plausible & ~month_named_first)
    month_first = _dates(year, a, b, plausible & ~year_first & ~month_named_second & (~dotted | month_named_first))
    # A year in front or a named month leaves one reading, which says nothing about the other cells.
    certain = year_first | month_named_first | month_named_second
    either = np.where(np.isnat(day_first), month_first, day_first)
    if forced:
        serial = _number(pc.if_else(matches(texts, r"\d{5}(\.\d+)?"), texts, ""))
        either = np.where(serial > 0, _SERIAL_EPOCH + _duration(serial * _MICROSECONDS_A_DAY), either)
        certain |= serial > 0
    return {"dmy": np.where(certain, either, day_first), "mdy": np.where(certain, either, month_first)}


def _number(texts: pa.Array) -> np.ndarray:
    """A month's name counts as its number, and "" as 0."""
    month = pc.add(pc.index_in(pc.utf8_slice_codeunits(texts, 0, 3), _MONTHS), 1).fill_null(0).to_numpy()
    return pc.cast(pc.if_else(matches(texts, r"[-+]?[\d.]+"), texts, "0"), pa.float64()).to_numpy() + month


def _dates(year: np.ndarray, month: np.ndarray, day: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    months = ((year - 1970) * 12 + month - 1).astype(int).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype(int).astype("timedelta64[D]")
    exists = wanted & (year >= 1000) & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(exists, days, np.datetime64("NaT", "D")).astype("datetime64[us]")


def _time_of_day(part: dict[str, pa.Array]) -> np.ndarray:
    hour = _number(part["hour"])
    hour = np.where(matches(part["half"], "[ap]m"), hour % 12 + 12 * matches(part["half"], "pm"), hour)
    zone_minutes = np.where(matches(part["zone_hour"], "-.*"), -1, 1) * _number(part["zone_minute"])
    minutes = 60 * (hour - _number(part["zone_hour"])) + _number(part["minute"]) - zone_minutes
    return _duration((60 * minutes + _number(part["second"])) * 1e6)


def _duration(microseconds: np.ndarray) -> np.ndarray:
    return microseconds.round().astype("timedelta64[us]")
