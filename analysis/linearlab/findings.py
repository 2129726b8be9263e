"""What was noticed, and what cannot be done. All messages are plain text; each medium escapes them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

Severity = Literal["info", "warning"]


class InputError(ValueError):
    """A request that cannot be met. The message names the cause and the remedy."""


@dataclass(frozen=True)
class Finding:
    """Something that the user should know about a table or a fit."""

    code: str
    severity: Severity
    message: str
    remedy: str = ""
    columns: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.message} {self.remedy}".strip()


def in_code(options: str) -> str:
    """An aside for programmers, to follow a remedy. The dashboard leaves it out."""
    return f" (in code: {options})"


def without_code(message: object) -> str:
    return re.sub(r" \(in code: [^()]*\)", "", str(message))


def quoted(names: Iterable[object], most: int = 6) -> str:
    """Names for a sentence: 'a', 'b' and 'c', cut short after `most`."""
    return listed((f"'{name}'" for name in names), most)


def listed(names: Iterable[object], most: int | None = None) -> str:
    shown = [str(name) for name in names]
    if most and len(shown) > most:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: float, noun: str) -> str:
    """'1 row', '1,200 rows'."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def unknown(what: str, name: object, choices: Iterable[object]) -> InputError:
    """The error for a mistyped name, with the nearest real one."""
    known = {str(choice).casefold(): choice for choice in choices}
    nearest = get_close_matches(str(name).casefold(), known, n=1)
    remedy = f"Did you mean '{known[nearest[0]]}'?" if nearest else f"The choices are {quoted(known.values(), 14)}."
    return InputError(f"There is no {what} '{name}'. {remedy}")
