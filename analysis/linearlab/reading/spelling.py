"""Which spellings mean the same label, yes, no, or nothing at all."""

import re
import unicodedata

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
_WHOLE_WITH_POINT = re.compile(r"(-?\d+)\.0+")


def tidy(text: str) -> str:
    """The text in composed Unicode form, without padding or invisible characters."""
    return _INVISIBLE.sub("", unicodedata.normalize("NFC", text)).strip()


def label_key(value: object) -> str:
    """Equal for labels that differ only by case, padding, Unicode form or a full stop, and for 1, 1.0 and '1'."""
    text = " ".join(tidy(unicodedata.normalize("NFKC", str(value))).casefold().split())
    whole = _WHOLE_WITH_POINT.fullmatch(text)
    return whole[1] if whole else text.removesuffix(".") if text[-2:-1].isalpha() else text


def is_affirmative(label: object) -> bool:
    return label_key(label) in YES
