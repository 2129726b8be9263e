"""What formulas and expressions share: how a column's name is typed, and a cursor over tokens."""

import re
from collections.abc import Collection

from linearlab.reading.spelling import label_key

BARE_NAME = r"[^\s`~+\-*:^(),/|=<>%$@!&'\"\[\]{};#?\\]+"
BACKTICKED = r"`(?:[^`]|``)*`"


def quote(column: str) -> str:
    """A column's name as it is typed in a formula."""
    if re.fullmatch(BARE_NAME, column) and column != "." and not column.isdigit():
        return column
    return "`" + column.replace("`", "``") + "`"


def name_in(token: str) -> str | None:
    """The name that a token spells, if it is one."""
    if re.fullmatch(BACKTICKED, token):
        return token[1:-1].replace("``", "`")
    return token if re.fullmatch(BARE_NAME, token) else None


def column_named(name: str, columns: Collection[str]) -> str | None:
    """The column of that name, or else the only one that differs from it by case."""
    if name in columns:
        return name
    alike = [column for column in columns if label_key(column) == label_key(name)]
    return alike[0] if len(alike) == 1 else None


class Tokens:
    def __init__(self, pattern: re.Pattern[str], text: str) -> None:
        self.text = text
        self.pending = [*pattern.finditer(text)][::-1]

    def peek(self, ahead: int = 0) -> str:
        return self.pending[-1 - ahead][0] if ahead < len(self.pending) else ""

    def pop(self) -> str:
        return self.pending.pop()[0]

    def take(self, *tokens: str) -> str:
        return self.pop() if self.pending and self.peek() in tokens else ""
