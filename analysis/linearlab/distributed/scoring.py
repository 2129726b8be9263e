"""Scores many files side by side. Nothing is put in place until every one is done."""

import shutil
import sys
from collections.abc import Callable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from linearlab.distributed.folders import listed
from linearlab.distributed.pieces import folder_keys, unless_empty
from linearlab.distributed.tasks import located, results, task
from linearlab.files import put_in_place
from linearlab.findings import InputError
from linearlab.scoring.batch import FolderKeys

Result = TypeVar("Result")


def scored(files: str | PathLike[str], output: Path, score_one: Callable[..., Result]) -> dict[Path, Result]:
    listing, output = listed(files), output.expanduser().resolve()
    is_joined = output.suffix.lower() == ".csv" and not output.is_dir()
    targets = {path: _target(name, is_joined) for path, name in listing.names.items()}
    _check_output(output, Path(files).expanduser().resolve(), targets, is_joined)
    for finding in listing.findings:
        print(finding, file=sys.stderr)
    try:
        with TemporaryDirectory(prefix=".draft-", dir=output.parent) as folder:
            drafts = {path: Path(folder, f"{number}{targets[path].suffix}") for number, path in enumerate(targets)}
            jobs = [
                partial(_score, score_one, listing.names[path], path, draft, is_joined)
                for path, draft in drafts.items()
            ]
            outcomes = zip(targets, results([task(job) for job in jobs], "Scoring the files"), strict=True)
            found = {path: result for path, outcome in outcomes for result in outcome}
            if not (drafts := {path: drafts[path] for path in found}):
                raise InputError(f"The files in '{files}' have no rows. Export them again with their rows.")
            if is_joined:
                put_in_place(_joined({listing.names[path]: draft for path, draft in drafts.items()}), output)
            else:
                for path, draft in drafts.items():
                    (output / targets[path]).parent.mkdir(parents=True, exist_ok=True)
                    put_in_place(draft, output / targets[path])
    except OSError as error:
        raise InputError(
            f"'{output}' cannot be written: {error.strerror or error}. Choose a place that every worker shares."
        ) from None
    return found


def _target(name: Path, is_joined: bool) -> Path:
    is_kept = name.suffix == ".csv" or (name.suffix == ".parquet" and not is_joined)
    return name if is_kept else name.with_name(f"{name.name}.csv")


def _check_output(output: Path, source: Path, targets: Mapping[Path, Path], is_joined: bool) -> None:
    written = {output} if is_joined else {output / name for name in targets.values()}
    if output.is_relative_to(source) or written & {path.resolve() for path in targets}:
        raise InputError(
            f"'{output}' lies among the files to score, and would be taken for data. Choose another place."
        )
    if output.exists() and not (output.is_file() or output.is_dir()):
        raise InputError(
            f"Many files cannot be scored into the pipe or device '{output}'. Give a .csv file or a folder."
        )
    if not is_joined and (output.is_file() or (output.suffix not in ("", ".parquet") and not output.exists())):
        raise InputError(f"Many files are scored into one .csv file or into a folder, and '{output.name}' is neither.")
    if not is_joined and (stale := {path for path in output.rglob("[!.]*") if path.is_file()} - written):
        raise InputError(f"'{output}' holds other files, such as '{min(stale).name}'. Choose a new or empty folder.")


def _score(score_one: Callable[..., Result], name: Path, path: Path, draft: Path, is_joined: bool) -> list[Result]:
    """Nothing for a file with no rows, as Spark and Dask write for an empty partition."""
    with located(f"'{name}'"), unless_empty():
        labels = folder_keys(name)
        # An output folder has the same subfolders, which say as much.
        return [score_one(path, draft, **({"keys": FolderKeys(labels, is_joined)} if labels else {}))]
    return []


def _joined(drafts: Mapping[Path, Path]) -> Path:
    """Adds the other files' rows to the first, one at a time, so that the disk holds little more than the result."""
    (first_name, first), *others = drafts.items()
    with first.open("rb+") as whole:
        header = whole.readline()
        whole.seek(0, 2)
        for name, draft in others:
            with draft.open("rb") as part:
                if part.readline() != header:
                    raise InputError(
                        f"'{name}' and '{first_name}' differ in their columns, so they cannot share one file. "
                        "Give a folder as the output."
                    )
                shutil.copyfileobj(part, whole)
            draft.unlink()
    return first
