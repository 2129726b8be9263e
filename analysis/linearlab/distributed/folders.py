"""A folder or a pattern of files -> Partitions."""

import os
from dataclasses import dataclass
from functools import partial
from glob import glob
from operator import attrgetter
from pathlib import Path

import pandas as pd
from dask.delayed import Delayed

from linearlab.distributed import pieces
from linearlab.distributed.agreement import Agreement, Reading, agreed, second_readings
from linearlab.distributed.partitions import Partitions, possible_columns
from linearlab.distributed.pieces import ParquetPiece, Piece
from linearlab.distributed.step_checks import checked, evidence
from linearlab.distributed.tasks import has_cluster, kept, results, task
from linearlab.findings import Finding, InputError, counted, quoted, unknown
from linearlab.preparation import Preparation, Table
from linearlab.preparation.expression import parse_expression
from linearlab.preparation.steps import check_columns, with_steps
from linearlab.reading.preparation import SourceColumn
from linearlab.spec import Spec

_PARQUET = {".parquet", ".parq", ".pq"}
_TEXT = {".csv", ".tsv"}


@dataclass(frozen=True)
class Listing:
    """The files in order of name, each with its path below the folder, and those that were passed over."""

    names: dict[Path, Path]
    skipped: list[Path]

    @property
    def findings(self) -> list[Finding]:
        files, names = counted(len(self.skipped), "file"), quoted(self.skipped, 3)
        message = f"Left out {files} with no content or no Parquet or CSV ending: {names}."
        return [Finding("files_skipped", "warning", message, "A pattern takes files with any ending.")] if names else []


def listed(source: str | os.PathLike[str]) -> Listing:
    """A pattern takes every file that it matches, and a folder those with a table's ending, in its subfolders too."""
    place = Path(source).expanduser().absolute()
    if place.is_dir():
        # Spark and Dask keep their bookkeeping under names that start so.
        found = [p for p in place.rglob("*") if not any(part[0] in "._" for part in p.relative_to(place).parts)]
    else:
        found = [place] if place.exists() else list(map(Path, glob(str(place), recursive=True)))  # noqa: PTH207
    files = sorted(path for path in found if path.is_file())
    tables = [p for p in files if p.stat().st_size and (not place.is_dir() or _endings(p) & (_PARQUET | _TEXT))]
    if not tables:
        raise InputError(f"There are no Parquet or CSV files in '{source}'. Check the path, or the pattern.")
    if len({bool(_endings(path) & _PARQUET) for path in tables}) > 1:
        raise InputError(
            f"'{source}' has Parquet files among others, which may hold the same rows. "
            "Choose one kind with a pattern such as 'folder/*.parquet'."
        )
    root = place if place.is_dir() else Path(os.path.commonpath([path.parent for path in files]))
    skipped = sorted(path.relative_to(root) for path in {*files} - {*tables})
    return Listing({path: path.relative_to(root) for path in tables}, skipped)


def _endings(path: Path) -> set[str]:
    """The last two, for claims.csv.gz."""
    *_, inner, last = ["", "", *map(str.lower, path.suffixes)]
    return {inner, last} if last in (".gz", ".zip") else {last}


def partitions_of(source: str | os.PathLike[str], spec: Spec, preparation: Preparation) -> Partitions:
    if preparation.keep or preparation.skip or preparation.drop_rows:
        raise InputError(
            "The options keep, skip and drop_rows count within one file, and do not distribute. Use where."
        )
    listing, reading = listed(source), preparation.without_steps
    cuts = [task(partial(pieces.pieces_of, *file, reading, pieces.PIECE_BYTES)) for file in listing.names.items()]
    parts: list[Piece] = [piece for cut in results(cuts, "Opening the files") for piece in cut]
    names = next(filter(None, (results([task(partial(part.names, reading))], None)[0] for part in parts)), None)
    if names is None:
        raise InputError(f"The files in '{source}' have no rows. Export them again with their rows.")
    check_columns(preparation, names)
    stepped, every_name = _columns_of_steps(preparation, names), [*names, *preparation.derived]

    def to_read(columns: list[str]) -> list[str]:
        wanted = [*columns, *stepped, *preparation.types, *preparation.missing_codes]
        return [name for name in dict.fromkeys(wanted) if name in names]

    agreement, typed = Agreement(), None
    if preparation.types or not all(isinstance(part, ParquetPiece) for part in parts):
        typed, agreement = _typed_alike(parts, to_read(possible_columns(spec, every_name)), reading)
    for column in agreement.unusable.keys() & stepped:
        raise InputError(agreement.unusable[column])

    def tables(columns: list[str], chosen: Preparation = preparation) -> list[Delayed]:
        read = typed or [task(partial(part.read, to_read(columns), reading)) for part in parts]
        return [task(partial(_prepared, agreement, chosen), table) for table in read]

    def frames(columns: list[str]) -> list[Delayed]:
        return [task(partial(_frame, columns), table) for table in tables(columns)]

    sources: dict[str, SourceColumn] = {}
    for table in tables([]) if preparation.derived or preparation.labels else ():
        sources = results([task(attrgetter("preparation.sources"), table)], None)[0] | {
            name: found for name, found in sources.items() if found.typical or found.kind == "label"
        }
        if all(found.typical or found.kind == "label" for found in sources.values()):
            break
    findings = [*listing.findings, *agreement.findings]
    if (preparation.derived or preparation.labels or preparation.where) and to_read([]):
        searches = [task(partial(evidence, preparation, stepped), table) for table in tables([], reading)]
        findings += checked(preparation, results(searches, "Checking the steps"))
    return Partitions(
        every_name,
        [part.place for part in parts],
        frames,
        name=Path(source).name,
        findings=tuple(findings),
        preparation=preparation.model_copy(update={"styles": agreement.styles, "sources": sources}),
        unusable=agreement.unusable,
    )


def _columns_of_steps(chosen: Preparation, names: list[str]) -> list[str]:
    known = [*names, *chosen.derived]
    for name in (named := [*chosen.labels, *chosen.pooled, *chosen.filters, *chosen.display_names, *chosen.units]):
        if name not in known:
            raise unknown("column", name, known)
    return [
        *named,
        *(name for text in (*chosen.derived.values(), *chosen.where) for name in parse_expression(text, known).columns),
    ]


def _typed_alike(parts: list[Piece], columns: list[str], preparation: Preparation) -> tuple[list[Delayed], Agreement]:
    """Parsing text is slow, so workers keep what they parse, on disk if need be. Without workers it is parsed again."""

    def read(options: dict[int, Preparation], doing: str) -> dict[int, tuple[Delayed, Reading]]:
        tables = [task(partial(parts[at].read, columns, chosen)) for at, chosen in options.items()]
        tables = kept(tables, doing) if has_cluster() else tables
        readings = [task(partial(Reading.of, parts[at].place), t) for at, t in zip(options, tables, strict=True)]
        return dict(zip(options, zip(tables, results(readings, doing), strict=True), strict=True))

    found = read(dict.fromkeys(range(len(parts)), preparation), "Reading the files")
    if again := dict(second_readings([reading for _, reading in found.values()], columns, preparation)):
        found |= read(again, "Reading some files again")
    tables, readings = zip(*found.values(), strict=True)
    return list(tables), agreed(readings, columns, preparation)


def _prepared(agreement: Agreement, chosen: Preparation, table: Table) -> Table:
    """The steps wait until the parts agree on their labels."""
    frame = table.frame.copy(deep=False)
    for name in agreement.spellings.keys() & frame.columns:
        frame[name] = frame[name].map(agreement.spellings[name]).astype("str")
    if frame.empty:  # Its columns have no types to work with.
        return Table(frame.reindex(columns=[*frame.columns, *chosen.derived]))
    return with_steps(Table(frame), chosen, is_part=True)


def _frame(columns: list[str], table: Table) -> pd.DataFrame:
    return table.frame[columns]
