"""How a text file's lines divide into cells: at a separator, or at fixed places."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from linearlab.reading.blocks import Row
from linearlab.reading.shapes import shape_of

if TYPE_CHECKING:
    from _csv import Reader

_MOST_TITLES = 4
_LONGEST_ALIGNED_LINE = 2000


def reader_of(lines: Iterator[str], separator: str, cuts: Sequence[int] = (), strict: bool = False) -> "Reader":
    if cuts:
        return csv.reader((_cut(line, cuts) for line in lines), delimiter="\x1f", quoting=csv.QUOTE_NONE)
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _cut(line: str, cuts: Sequence[int]) -> str:
    """A line that does not keep to the columns, such as a title, stays one cell."""
    if any(line[cut : cut + 1].strip() for cut in cuts):
        return line.strip()
    return "\x1f".join(line[start:end].strip() for start, end in pairwise([0, *cuts, None]))


def head_rows(lines: list[str], separator: str, cuts: Sequence[int] = ()) -> list[Row]:
    reader, rows, line = reader_of(iter(lines), separator, cuts), [], 1
    try:
        for cells in reader:
            rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error:
        # Reading the body reports the line; until then it stands in as a row of its own.
        rows.append(Row(line, lines[line - 1].rstrip("\n").split(separator)))
    return rows


def find_separator(lines: list[str]) -> tuple[str, tuple[int, ...]]:
    """The one that gives the most rows the same number of fields; and for aligned columns, where they are cut."""
    filled = [line for line in lines if line.strip()]

    @cache
    def split(separator: str) -> tuple[list[Row], list[Row]]:
        """All the rows, and those of the commonest width."""
        if not any(separator in line for line in lines):
            return [], []
        rows = [row for row in head_rows(lines, separator) if row.filled]
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        return rows, [row for row in rows if widths and len(row.cells) == max(widths, key=widths.__getitem__)]

    def regularity(separator: str) -> float:
        rows, usual = split(separator)
        # A header can lack one field: the name over row names, or the trailing separator.
        is_one_short = bool(usual) and 1 < len(rows[0].cells) == len(usual[0].cells) - 1
        return (len(usual) + is_one_short / 2) / max(len(rows), 1)

    def outdoes_commas(separator: str) -> bool:
        """Commas also stand in titles and in numbers, so a table with a header of its own outranks their count."""
        if len(usual := split(separator)[1]) < 2:
            return False
        has_figures = [any(shape_of(cell) in ("number", "date") for cell in row.cells) for row in usual[:20]]
        has_header = "," not in "".join(usual[0].cells) or (not has_figures[0] and all(has_figures[1:]))
        commas = [row for row in split(",")[1] if row.line >= usual[0].line]
        return has_header and len(usual) >= max(sum(row.line <= usual[-1].line for row in commas), len(commas) / 2 + 1)

    best, values = max("\t;|,", key=regularity), filled[1:]
    if best == ",":
        if filled and "," not in filled[0] and all(re.fullmatch(r"-?[\d.]+(,\d+)?\s*", line) for line in values):
            return ";", ()
        best = next(filter(outdoes_commas, "\t;|"), best)
    if best == "\t" and regularity(" ") >= 0.9 and all(re.search(r"\d  +-?\d", line) for line in values):
        return " ", ()
    if regularity(best) < 0.5 or (best == "," and filled and "," not in filled[0]):
        if regularity(" ") < 1 and (cuts := _aligned_cuts(filled)):
            return " ", cuts
        has_numbers = any(shape_of(word) == "number" for line in values for word in line.split())
        if regularity(best) < 0.5 and regularity(" ") >= 0.7 and has_numbers and len(filled[0].split()) > 1:
            return " ", ()
    return best if regularity(best) else ",", ()


def _aligned_cuts(lines: list[str]) -> tuple[int, ...]:
    """The places that are blank in every line from the header down, and that come before a name."""
    if max(map(len, lines), default=0) > _LONGEST_ALIGNED_LINE:
        return ()
    used = [sum(1 << at for at, character in enumerate(line) if not character.isspace()) for line in lines]
    best: tuple[int, ...] = ()
    for titles in range(min(_MOST_TITLES + 1, len(lines) - 2)):
        # A note under the table may not keep to the columns either.
        body, taken = slice(titles, len(lines) - (len(lines) - titles > 4 and "  " not in lines[-1])), 0
        for bits in used[body]:
            taken |= bits
        marks = f"{taken:b}"[::-1]
        fields = [field.span() for field in re.finditer("1+", marks)]
        cuts = tuple(start - 1 for start, end in fields[1:] if lines[titles][start:end].strip())
        is_header = not any(shape_of(word) == "number" for word in lines[titles].split())
        if (
            (is_header or not best)
            and len(cuts) > len(best)
            and sum("  " in line.strip() for line in lines[body]) >= len(lines[body]) / 2
        ):
            best = cuts
    return best
