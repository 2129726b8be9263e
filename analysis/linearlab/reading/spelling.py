"""Which spellings mean the same label, yes, no, or nothing at all."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import TypeVar

Label = TypeVar("Label")

YES = frozenset(
    {"1", "true", "t", "yes", "y", "positive", "pos", "ja", "j", "oui", "sí", "si", "sim", "tak", "да"}
    | {"wahr", "vrai", "verdadero", "是", "はい", "예"}
)
NO = frozenset(
    {"0", "false", "f", "no", "n", "negative", "neg", "nein", "nee", "non", "não", "nao", "nie", "нет"}
    | {"falsch", "faux", "falso", "否", "いいえ", "아니요"}
)

SPREADSHEET_ERROR = r"#(n/a|nv|name\?|[^ ]+!|##+)|err:\d+"
NOT_AVAILABLE = frozenset(["na", "n/a", "n.a", "nan", "<na>", "nat", "null", r"\n", "?"])
# These are missing among numbers or dates, where they cannot be labels.
NO_VALUE = (
    NOT_AVAILABLE
    | {"", ".", "..", "...", "…", "-", "--", "---", "–", "—", ":", "*", "***", "-nan", "n.a.", "n/d", "n.d.", "nd"}
    | {"none", "nil", "missing", "unknown", "not available", "not applicable", "no data", "(blank)", "(null)", "k.a."}
)

_INVISIBLE = re.compile("[\x00\u200b\u200e\u200f\u2060\ufeff]")
_ESCAPED = re.compile(r"'\s*[-=+@]")
_LETTERS = re.compile(r"[^\W\d_]+")
_ALLELES = re.compile(r"(([a-z])\2)+", re.I)
# Letters and digits in turn, as in a short link or a record's key.
_MIXED_ID = re.compile(r"[a-z]*\d+[a-z]+[a-z\d]*", re.I)
_WHOLE_WITH_POINT = re.compile(r"(-?\d+)\.0+")


def tidy(text: str) -> str:
    """The text in composed Unicode form, without padding or invisible characters."""
    return _INVISIBLE.sub("", unicodedata.normalize("NFC", text)).strip()


def value_text(value: object) -> str:
    """A value as a label, with 2.0 as 2."""
    return f"{value:.0f}" if isinstance(value, float) and value.is_integer() else str(value)


def unescaped(text: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from reading +ve as a formula."""
    return text[1:] if _ESCAPED.match(text) else text


def cased_key(value: object) -> str:
    """Equal for labels that differ only by padding, Unicode form or a full stop, and for 1, 1.0 and '1'."""
    text = " ".join(unescaped(tidy(unicodedata.normalize("NFKC", str(value)))).split())
    whole = _WHOLE_WITH_POINT.fullmatch(text)
    return whole[1] if whole else text.removesuffix(".") if text[-2:-1].isalpha() else text


def label_key(value: object) -> str:
    """The same, whatever the case."""
    return cased_key(value).casefold()


def does_case_matter(spellings: Collection[str]) -> bool:
    """Of the `cased_key`s of one `label_key`: whether they differ as genotypes (Aa, aa) or units (mW, MW) do."""
    words = _differing_words(spellings)
    return any(_ALLELES.fullmatch(word) or not (_is_plainly_cased(word) or len(word) > 5) for word in words)


def is_case_incidental(spellings: Collection[str]) -> bool:
    """Whether they differ as a word does that is typed in lower case, in capitals or with one."""
    is_word = (len(word) > 2 or word.casefold() in ("no", "ja", "si", "ok") for word in _differing_words(spellings))
    return any(is_word) and not does_case_matter(spellings) and not any(map(_MIXED_ID.fullmatch, spellings))


def _differing_words(spellings: Collection[str]) -> list[str]:
    by_place = zip(*(_LETTERS.findall(spelling) for spelling in spellings), strict=False)
    return [word for words in by_place if len(set(words)) > 1 for word in words]


def _is_plainly_cased(word: str) -> bool:
    return word in (word.lower(), word.upper(), word.capitalize())


def labels_among(labels: Iterable[Label], wanted: Iterable[str]) -> list[Label]:
    """The labels that `wanted` names. One that is there as written names no other: 'Aa' leaves 'aa' alone."""
    labels, wanted = list(labels), set(wanted)
    loose = {label_key(text): cased_key(text) for text in wanted - set(labels)}

    def is_spelt_otherwise(label: Label) -> bool:
        return label_key(label) in loose and not does_case_matter([loose[label_key(label)], cased_key(label)])

    return [label for label in labels if label in wanted or (loose and is_spelt_otherwise(label))]


def is_affirmative(label: object) -> bool:
    return label_key(label) in YES
