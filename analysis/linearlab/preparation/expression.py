"""The language of derived columns and row conditions: a closed grammar, read into a tree. Nothing is evaluated."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass

from linearlab.findings import InputError, unknown
from linearlab.preparation.syntax import BACKTICKED, BARE_NAME, Tokens, column_named, name_in, quote

MAX_LENGTH = 20_000
MAX_DEPTH = 60
DATE_PARTS = ("year", "quarter", "month", "day", "weekday", "hour")
# Function -> the fewest and the most arguments that it takes.
FUNCTIONS = {
    **dict.fromkeys(("log", "exp", "sqrt", "abs", "missing", "date", *DATE_PARTS), (1, 1)),
    **dict.fromkeys(("min", "max", "cut"), (2, 200)),
    **dict.fromkeys(("cut_counts", "cut_widths"), (2, 2)),
    "round": (1, 2),
    "if": (3, 3),
}
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_SYNONYMS = {"=": "==", "<>": "!=", "≤": "<=", "≥": ">=", "is_missing": "missing"}
_WORDS = ("and", "or", "not", "in", "is", "missing", "true", "false")
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_TEXT = r"""'(?:[^']|'')*'|"(?:[^"]|"")*\""""
_TOKEN = re.compile(rf"{BACKTICKED}|{_TEXT}|{_NUMBER}(?!{BARE_NAME})|[<>=!]=|<>|[≤≥]|{BARE_NAME}|\S")


@dataclass(frozen=True)
class Node:
    """An operator or a function with its arguments; or a `column`, `number`, `text` or `null`, with its `value`.

    Each has a counterpart in SQL. `span` is its place in the text.
    """

    operator: str
    span: tuple[int, int]
    arguments: tuple["Node", ...] = ()
    value: str | float = ""
    depth: int = 1

    def walk(self) -> Iterator["Node"]:
        for argument in self.arguments:
            yield from argument.walk()
        yield self

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(str(node.value) for node in self.walk() if node.operator == "column"))


def mistake(text: str, at: int, problem: object) -> InputError:
    before, after = text[max(at - 40, 0) : at], text[at : at + 40]
    return InputError(f"{problem} See character {at + 1}: {'…' * (at > 40)}{before}▸{after}")


def written(column: str) -> str:
    """A column's name as it is typed in an expression."""
    is_reserved = column.lower() in _WORDS or re.fullmatch(_NUMBER, column)
    return f"`{column}`" if is_reserved else quote(column)


def parse_expression(text: str, columns: Collection[str]) -> Node:
    if len(text) > MAX_LENGTH:
        raise InputError(f"The expression has over {MAX_LENGTH:,} characters. Split it over several columns.")
    parser = _Parser(text, columns)
    tree = parser.either()
    if parser.pending:
        raise parser.unexpected()
    return tree


def with_literals(text: str, column: str, labels: Mapping[str, str]) -> str:
    """The expression with new labels in place of the old ones that it compares `column` with."""
    names = [name for token in _TOKEN.findall(text) if (name := name_in(token))]
    tests = (node for node in parse_expression(text, names).walk() if node.operator in ("==", "!=", "in"))
    literals = {
        side.span: labels[str(side.value)]
        for node in tests
        if any(side.operator == "column" and column_named(str(side.value), [column]) for side in node.arguments)
        for side in node.arguments
        if side.operator == "text" and side.value in labels
    }
    for (start, end), label in sorted(literals.items(), reverse=True):
        text = text[:start] + "'" + label.replace("'", "''") + "'" + text[end:]
    return text


class _Parser(Tokens):
    """Recursive descent. From loosest to tightest: or, and, not, comparisons, + and -, * and /, a sign, ^."""

    def __init__(self, text: str, columns: Collection[str]) -> None:
        super().__init__(_TOKEN, text)
        self.columns, self.nesting, self.end = columns, 0, 0

    @property
    def at(self) -> int:
        return self.pending[-1].start() if self.pending else len(self.text)

    def pop(self) -> str:
        self.end = self.pending[-1].end()
        return super().pop()

    def take(self, *tokens: str) -> str:
        word = _SYNONYMS.get(self.peek(), self.peek().lower())
        return word if word in tokens and self.pop() else ""

    def node(self, operator: str, start: int, *arguments: Node, value: str | float = "") -> Node:
        if (depth := 1 + max((argument.depth for argument in arguments), default=0)) > 3 * MAX_DEPTH:
            raise self.too_deep()
        return Node(operator, (start, self.end), arguments, value, depth)

    def chain(self, operand: Callable[[], Node], *operators: str) -> Node:
        start, left = self.at, operand()
        while operator := self.take(*operators):
            left = self.node(operator, start, left, operand())
        return left

    def nested(self, part: Callable[[], Node]) -> Node:
        self.nesting += 1
        if self.nesting > MAX_DEPTH / 2:
            raise self.too_deep()
        found = part()
        self.nesting -= 1
        return found

    def either(self) -> Node:
        return self.chain(lambda: self.chain(self.negation, "and"), "or")

    def negation(self) -> Node:
        start = self.at
        return self.node("not", start, self.nested(self.negation)) if self.take("not") else self.comparison()

    def comparison(self) -> Node:
        start, left = self.at, self.sum()
        if operator := self.take(*COMPARISONS):
            found = self.node(operator, start, left, self.sum())
            if self.peek() in COMPARISONS:
                raise mistake(self.text, self.at, "Comparisons do not chain. Join two with 'and'.")
            return found
        is_test = self.take("is")
        is_negated = self.take("not")
        if is_test:
            self.expect("missing")
            found = self.node("missing", start, left)
        elif is_negated or self.peek().lower() == "in":
            self.expect("in")
            found = self.node("in", start, left, *self.listed())
        else:
            return left
        return self.node("not", start, found) if is_negated else found

    def sum(self) -> Node:
        return self.chain(lambda: self.chain(self.signed, "*", "/"), "+", "-")

    def signed(self) -> Node:
        start = self.at
        if sign := self.take("-", "+"):
            operand = self.nested(self.signed)
            if sign == "-" and operand.operator == "number":
                return self.node("number", start, value=-float(operand.value))
            return self.node("negative", start, operand) if sign == "-" else operand
        base = self.atom()
        return self.node("^", start, base, self.nested(self.signed)) if self.take("^") else base

    def atom(self) -> Node:
        start, token = self.at, self.peek()
        if self.take("("):
            inner = self.nested(self.either)
            self.expect(")")
            return inner
        if re.fullmatch(_NUMBER, token):
            if (value := float(self.pop())) == float("inf"):
                raise mistake(self.text, start, "This number is too large.")
            return self.node("number", start, value=value)
        if re.fullmatch(_TEXT, token):
            return self.node("text", start, value=self.pop()[1:-1].replace(2 * token[0], token[0]))
        if re.fullmatch(BARE_NAME, token) and self.peek(1) == "(":
            return self.call()
        if word := self.take("true", "false", "missing"):
            return (
                self.node("null", start)
                if word == "missing"
                else self.node("number", start, value=float(word == "true"))
            )
        if (name := name_in(token)) is None or token.lower() in _WORDS:
            raise self.unexpected()
        if (column := column_named(name, self.columns)) is None:
            hint = " Put quotes round a label, and backticks round a name with spaces or symbols."
            raise mistake(self.text, start, f"{unknown('column', name, self.columns)}{hint}")
        self.pop()
        return self.node("column", start, value=column)

    def call(self) -> Node:
        start, name = self.at, self.pop().lower()
        if (name := _SYNONYMS.get(name, name)) not in FUNCTIONS:
            raise mistake(self.text, start, unknown("function", name, FUNCTIONS))
        arguments, (fewest, most) = self.listed(), FUNCTIONS[name]
        if not fewest <= len(arguments) <= most:
            count = fewest if fewest == most else f"{fewest} to {most}"
            raise mistake(self.text, start, f"{name}() takes {count} in its brackets, not {len(arguments)}.")
        return self.node(name, start, *arguments)

    def listed(self) -> list[Node]:
        if not (opening := self.take("(", "[")):
            raise self.unexpected()
        items = [self.nested(self.either)]
        while self.take(","):
            items.append(self.nested(self.either))
        self.expect(")" if opening == "(" else "]")
        return items

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise self.unexpected(f" It needs '{token}' here.")

    def unexpected(self, hint: str = "") -> InputError:
        problem = f"has an unexpected '{self.peek()}'" if self.pending else "ends too soon"
        hint = " A quote is never closed." if self.peek() in ("'", '"') else hint
        return mistake(self.text, self.at, f"The expression {problem}.{hint or ' One looks like weight / height^2.'}")

    def too_deep(self) -> InputError:
        return mistake(
            self.text, self.at, "The expression is too long or nests too deeply. Split it over several columns."
        )
