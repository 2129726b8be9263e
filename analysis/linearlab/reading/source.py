"""Opening a file: what it is packed in, what kind it is, and how its text is encoded."""

import gzip
import hashlib
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, cast

import chardet
import numpy as np

from linearlab.findings import InputError, unknown
from linearlab.reading.limits import check_bytes

File = str | os.PathLike[str] | bytes | IO[bytes]
Source = Path | bytes

NOT_A_TABLE = "The file is not a table in text, Excel, Parquet, SPSS, Stata or SAS form. Save it as CSV and try again."
DAMAGED = "The file is damaged or cut short. Export or download it again."

# Those that are told apart unasked, by Python's names for them.
ENCODINGS = {"utf-8": "UTF-8", "utf-8-sig": "UTF-8 with a mark", "utf-16": "UTF-16"} | {
    "cp1252": "Western (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "gb18030": "Chinese (GB18030)",
    "cp932": "Japanese (Shift-JIS)",
    "euc_kr": "Korean (EUC-KR)",
}
# How each kind of file starts. Any other is taken for text.
_KINDS = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1\x15",
    "sav": rb"\$FL[23]",
    "dta": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
STATISTICAL = ("sav", "dta", "sas7bdat", "xport")
_FOREIGN = {
    "an R file (.rds or .RData)": rb"X\n\x00\x00\x00|RD[XAB][23]\n",
    "a file packed by xz or bzip2, as R files can be": rb"\xfd7zXZ\x00|BZh\d1AY&SY",
    "an Arrow or Feather file": rb"ARROW1\x00|FEA1\x00",
    "an SQLite database": rb"SQLite format 3\x00",
    "a Python pickle": rb"\x80[\x02-\x05][\x95c}\](]",
    "an HDF5 or MATLAB file": rb"\x89HDF|MATLAB \d",
    "a PDF": rb"%PDF-",
}
_PIECE_BYTES = 1 << 20


@dataclass(frozen=True)
class Opened:
    """An unpacked stream. `members` lists the files of a zip archive, the opened one first."""

    stream: IO[bytes]
    kind: str
    members: tuple[str, ...]
    packed: IO[bytes]
    packed_size: int
    cleanup: ExitStack

    def progress(self) -> float:
        return self.packed.tell() / max(self.packed_size, 1)


def source_of(file: File) -> Source:
    """Something that can be read more than once."""
    if isinstance(file, str | os.PathLike):
        path = Path(file).expanduser().absolute()
        return path.read_bytes() if os.path.exists(path) and path.is_fifo() else path  # noqa: PTH110 (never raises)
    if isinstance(file, io.BytesIO):
        return file.getvalue()
    if type(file).__module__.startswith("dask"):
        raise InputError("This needs the rows in memory. Call .compute() on the Dask DataFrame, or use map_partitions.")
    content = file.read() if hasattr(file, "read") else file
    if not isinstance(content, bytes | bytearray | str):
        raise InputError(f"A {type(file).__name__} is not a table. Give a DataFrame, a path, bytes or an open file.")
    return content.encode() if isinstance(content, str) else bytes(content)


def name_of(file: File) -> str:
    return Path(file if isinstance(file, str | os.PathLike) else str(getattr(file, "name", "data"))).name


def digest_of(source: Source) -> str:
    if isinstance(source, bytes):
        return hashlib.sha256(source).hexdigest()
    with source.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@contextmanager
def opened(source: Source, member: str | None) -> Iterator[Opened]:
    """Whatever goes wrong while the stream is in use comes out as an InputError."""
    try:
        with ExitStack() as stack:
            stream: IO[bytes] = io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")
            yield _unpacked(stack.enter_context(stream), member, stack)
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "that encoding")
        raise InputError(
            f"Part of the file is not text in {encoding}. Save it as UTF-8, or name its encoding, such as cp1252."
        ) from None
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError):
        raise InputError(DAMAGED) from None
    except OSError as error:
        if error.filename is None:
            raise InputError(DAMAGED) from None
        raise InputError(f"Cannot open '{error.filename}': {error.strerror}. Check the path.") from None
    except MemoryError:
        raise InputError("The table does not fit in memory. Keep only the rows and columns that you need.") from None


def _unpacked(packed: IO[bytes], member: str | None, stack: ExitStack) -> Opened:
    stream, size = packed, packed.seek(0, io.SEEK_END)
    members: tuple[str, ...] = ()
    if _start(stream).startswith(b"\x1f\x8b"):
        stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream)))
    elif _start(stream).startswith(b"PK\x03\x04"):
        try:
            archive = stack.enter_context(zipfile.ZipFile(stream))
            if not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                members = _members(archive, member)
                stream = stack.enter_context(archive.open(members[0]))
        except InputError:
            raise
        except (RuntimeError, ValueError):
            raise InputError("The zip file is locked or packed in an unusual way. Unpack it first.") from None
    start = _start(stream)
    if foreign := next((name for name, mark in _FOREIGN.items() if re.match(mark, start, re.S)), None):
        raise InputError(f"This is {foreign}, which Linear Lab does not read. Save the table as CSV or Parquet.")
    kind = next((kind for kind, mark in _KINDS.items() if re.match(mark, start, re.S)), "text")
    return Opened(stream, kind, members, packed, size, stack)


def _start(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(32)
    stream.seek(0)
    return start


def _members(archive: zipfile.ZipFile, chosen: str | None) -> tuple[str, ...]:
    """The archive's files, the chosen or else the largest first, without those that macOS adds."""
    files = sorted(archive.infolist(), key=lambda info: -info.file_size)
    names = [f.filename for f in files if f.file_size and not PurePosixPath(f.filename).name.startswith(".")]
    if not names:
        raise InputError("The zip file is empty. Choose one that holds a table.")
    if len(names) > 1 and chosen is not None and chosen not in names:
        raise unknown("zipped file", chosen, names)
    return tuple(sorted(names, key=lambda name: name != chosen))


def count_lines(stream: IO[bytes]) -> int:
    """One pass in flat memory, which stops at the limit on size."""
    size = lines = 0
    for piece in _pieces(stream):
        size += len(piece)
        check_bytes(size)
        line_end = ord("\n" if b"\n" in piece else "\r")
        lines += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == line_end))
    return lines


def encoding_of(stream: IO[bytes]) -> str:
    """Judged by the first piece that is not plain ASCII, since the rest reads the same in any encoding."""
    piece = next((piece for piece in _pieces(stream) if not piece.isascii()), b"")
    found = chardet.detect_all(
        piece, ignore_threshold=True, max_bytes=2 * _PIECE_BYTES, include_encodings=ENCODINGS, compat_names=False
    )
    # A few signs such as £ and ñ read almost as well in its neighbours, and it is by far the commonest.
    best = max(found, key=lambda each: each["confidence"] * (1.5 if each["encoding"] == "cp1252" else 1))
    if best["encoding"] is None:
        raise InputError(f"{NOT_A_TABLE} If it is text, name its encoding, such as cp1252.")
    return best["encoding"]


def is_unicode(source: Source) -> bool:
    with opened(source, None) as content:
        return content.kind != "text" or encoding_of(content.stream).lower().startswith(("utf", "ascii"))


def _pieces(stream: IO[bytes]) -> Iterator[bytes]:
    stream.seek(0)
    return iter(lambda: stream.read(_PIECE_BYTES) + stream.readline(_PIECE_BYTES), b"")
