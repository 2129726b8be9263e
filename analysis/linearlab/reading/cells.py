"""What the readers of numbers and dates share: whole-column text tools, and a cell's two possible readings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from linearlab.reading.spelling import NO_VALUE, SPREADSHEET_ERROR

_NO_VALUE = pa.array(sorted(NO_VALUE))


@dataclass(frozen=True)
class Readings:
    """Texts read under each of two conventions, such as day first and month first; NaN or NaT where one fails."""

    values: dict[str, np.ndarray]
    units: pa.Array | None = None

    @cached_property
    def readable(self) -> np.ndarray:
        return pd.notna(self.under(""))

    @cached_property
    def doubtful(self) -> np.ndarray:
        first, second = self.values.values()
        return pd.notna(first) & pd.notna(second) & (first != second)

    @cached_property
    def proven(self) -> list[str]:
        """The conventions that some text cannot be read without."""
        readable = self.readable
        lacking = {name for name, values in self.values.items() if (readable & pd.isna(values)).any()}
        return [name for name in self.values if lacking - {name}]

    def under(self, convention: str) -> np.ndarray:
        """A text with only one reading keeps it, whatever the convention."""
        preferred, other = (self.values[name] for name in sorted(self.values, key=lambda name: name != convention))
        return np.where(pd.isna(preferred), other, preferred)


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, f"^(?:{pattern})$").fill_null(False).to_numpy(zero_copy_only=False)


def parts(texts: pa.Array, pattern: str) -> dict[str, pa.Array]:
    """The pattern's named groups, "" where it does not match."""
    groups = pc.extract_regex(texts, f"^(?:{pattern})$")
    return {field.name: group.fill_null("") for field, group in zip(groups.type, groups.flatten(), strict=True)}


def plain(texts: pa.Array) -> pa.Array:
    """Full-width digits, no-break spaces, typographic signs and the quotes that protect a cell become plain."""
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        # Superscripts are marked first, or 10² would turn into 102.
        texts = pc.utf8_normalize(pc.replace_substring_regex(texts, r"(\p{No})", r"^\1"), "NFKC")
        for typeset, typed in (("[−–‒]", "-"), ("’", "'"), (r"\p{Cf}", "")):
            texts = pc.replace_substring_regex(texts, typeset, typed)
    return pc.utf8_trim(pc.replace_substring_regex(texts, '^="', ""), " \t\n\0'\"")


def is_word_for_missing(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return pc.is_in(pc.ascii_lower(texts), _NO_VALUE)


def is_missing(texts: pa.Array) -> np.ndarray:
    return is_word_for_missing(texts).to_numpy(zero_copy_only=False) | matches(texts, f"(?i){SPREADSHEET_ERROR}")


def distinct(cells: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The different texts, and each cell's position among them. An empty cell is ""."""
    encoded = pc.dictionary_encode(cells.fill_null("")).combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def as_strings(texts: pa.Array | pa.ChunkedArray) -> pd.Series:
    return pd.Series(pd.array(texts, dtype="str"))
