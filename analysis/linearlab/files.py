"""Writes a file whole or not at all."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from linearlab.findings import InputError


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` only if all goes well."""
    target = Path(path).resolve()
    draft = target.parent / f".draft-{secrets.token_hex(6)}{target.suffix}"
    try:
        yield draft
        draft.replace(target)
    except OSError as error:
        raise InputError(f"'{path}' cannot be written: {error.strerror or error}. Choose another place.") from None
    finally:
        if draft.exists():
            draft.unlink()
