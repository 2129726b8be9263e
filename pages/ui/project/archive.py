"""The project file: a zip archive of the Project as JSON and of its files, byte for byte. Nothing in it is run."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Callable

from pydantic import ValidationError

from linearlab.findings import InputError
from linearlab.reading.limits import MOST_BYTES
from pages.ui.project.record import FORMAT, File, Project

SUFFIX = ".linearlab"
MOST_RECORD_BYTES = 20 * 10**6
MOST_UNPACKED_BYTES = MOST_BYTES
_RECORD = "linearlab-project.json"
_DAMAGED = "The project file is damaged{}. Restore it from a copy, or save the project again."


def packed(project: Project, content: Callable[[File], bytes]) -> bytes:
    record = {"linearlab_project": FORMAT, "project": project.model_dump(mode="json")}
    members = {_RECORD: json.dumps(record, indent=1).encode()}
    members |= {f"files/{file.digest}": content(file) for file in sorted(project.files, key=lambda file: file.digest)}
    _check_sizes(len(members[_RECORD]), sum(map(len, members.values())))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return buffer.getvalue()


def is_project(name: str, content: bytes) -> bool:
    """The record is the first member, and a zip archive gives that one's name at byte 30."""
    return name.lower().endswith(SUFFIX) or content.startswith(_RECORD.encode(), 30)


def unpacked(content: bytes) -> tuple[Project, dict[str, bytes]]:
    """The Project, and its files by their digests."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_sizes(archive.getinfo(_RECORD).file_size, sum(member.file_size for member in archive.infolist()))
            project = _validated(json.loads(_member(archive, _RECORD)))
            files = {file.digest: _member(archive, f"files/{file.digest}") for file in project.files}
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError):
        raise InputError(_DAMAGED.format(" or cut short")) from None
    if any(hashlib.sha256(found).hexdigest() != digest for digest, found in files.items()):
        raise InputError(_DAMAGED.format(": its data has been altered"))
    return project, files


def _check_sizes(record: int, whole: int) -> None:
    if record > MOST_RECORD_BYTES or whole > MOST_UNPACKED_BYTES:
        raise InputError(
            f"A project file holds at most {MOST_UNPACKED_BYTES / 1e9:g} GB unpacked, of which "
            f"{MOST_RECORD_BYTES / 1e6:g} MB may be choices. Use a smaller table, or a compressed one."
        )


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    # With these methods, and a size to read, no more is unpacked than the archive declares.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(_DAMAGED.format(": it has been packed again in another way"))
    with archive.open(member) as stream:
        return stream.read(member.file_size)


def _validated(record: object) -> Project:
    if not isinstance(record, dict) or not isinstance(version := record.get("linearlab_project"), int) or version < 1:
        raise InputError(_DAMAGED.format(": it states no format"))
    if version > FORMAT:
        raise InputError(f"This project has format {version}, from a newer Linear Lab. Upgrade Linear Lab to open it.")
    try:
        return Project.model_validate(record["project"])
    except ValidationError as invalid:
        first = invalid.errors()[0]
        where, reason = ".".join(map(str, first["loc"])) or "its top level", first["msg"].removeprefix("Value error, ")
        raise InputError(_DAMAGED.format(f" at {where}: {reason.rstrip('.')}")) from None
