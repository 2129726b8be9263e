"""Writes a file whole or not at all."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from linearlab.findings import InputError


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """A draft to write, which takes the place and the permissions of `path` only if all goes well.

    A pipe or a device cannot be replaced, so it is written as it is.
    """
    target = Path(path).resolve()
    draft = target.parent / f".draft-{secrets.token_hex(6)}{target.suffix}"
    try:
        if Path(path).is_fifo() or Path(path).is_char_device():
            yield Path(path)
            return
        if target.is_file():
            draft.touch(0o600)
        yield draft
        put_in_place(draft, target)
    except OSError as error:
        raise InputError(f"'{path}' cannot be written: {error.strerror or error}. Choose another place.") from None
    finally:
        if draft.exists():
            draft.unlink()


def put_in_place(draft: Path, target: Path) -> None:
    if target.is_file():
        shutil.copymode(target, draft)
    draft.replace(target)
