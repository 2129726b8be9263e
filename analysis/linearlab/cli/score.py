"""`linearlab score`. The heavy modules are imported only once the command runs, so that its help is instant."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import asdict
from functools import partial
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

import click

from linearlab import distributed
from linearlab.cli import flags
from linearlab.cli.command import WIDTH, Command, check_outputs, say, say_json
from linearlab.findings import InputError

if TYPE_CHECKING:
    from linearlab.scoring import Summary

_STEPS = 1000
_MOST_LINES = 5


@click.command(cls=Command, sections={"Reading the file": flags.LAYOUT})
@click.argument("model_file", metavar="MODEL")
@click.argument("file")
@click.option(
    "--output",
    "-o",
    required=True,
    type=click.Path(path_type=Path),
    help="A .csv or .parquet file, or - for standard output; for many files, a .csv file or a folder.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@click.option("--scheduler", metavar="ADDRESS", help="Score on this Dask cluster.")
def score(model_file: str, file: str, output: Path, as_json: bool, scheduler: str | None, **values: Any) -> None:
    """Add a saved MODEL's predictions to every row of FILE, which can also be a folder or a quoted pattern.

    \b
    linearlab score model.json new.csv --output scored.csv
    """
    from linearlab.saved import load_model
    from linearlab.scoring.streaming import batches, score_file, write_csv

    is_piped, is_partitioned = str(output) == "-", bool(scheduler or distributed.is_partitioned(file))
    if is_piped and is_partitioned:
        raise InputError("Many files cannot be scored to standard output. Give a .csv file or a folder.")
    check_outputs([model_file], [] if is_piped else [output])
    model, options = load_model(model_file), flags.given(values, flags.LAYOUT)
    if is_partitioned:
        with distributed.cluster(scheduler):
            first, *others = distributed.score_files(file, output, partial(score_file, model, **options)).values()
        summary = sum(others, first)
    elif is_piped:
        summary = write_csv(batches(model, file, **options), sys.stdout.buffer)
    else:
        with click.progressbar(length=_STEPS, label="Scoring", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
            summary = score_file(
                model, file, output, lambda done: bar.update(round(done * _STEPS) - bar.pos), **options
            )
            bar.update(_STEPS - bar.pos)
    with redirect_stdout(sys.stderr if is_piped or output.is_fifo() else sys.stdout):
        if as_json:
            say_json(_as_json(summary))
        else:
            say("\n".join(fill(line, WIDTH, subsequent_indent="    ") for line in _lines(summary, output)))
    if not summary.scored:
        raise click.ClickException("No row could be scored. The note column of the output says why.")


def _lines(summary: "Summary", output: Path) -> Iterator[str]:
    from linearlab.findings import counted
    from linearlab.scoring.realised import metric_texts

    yield summary.headline
    yield from (f"  {counted(rows, 'row')}: {note}" for note, rows in summary.notes.most_common(_MOST_LINES))
    yield summary.drift_sentence
    for drift in [drift for drift in summary.drift if drift.has_moved][:_MOST_LINES]:
        yield f"  {drift.column} has {drift.verdict} (PSI {drift.index:.2f}); {drift.largest_change}"
    yield from filter(None, [summary.unknown_labels])
    if summary.labelled:
        yield f"On the {counted(summary.labelled, 'row')} with a known {summary.model.response.column}:"
        yield from (f"  {name:<32}{text}" for name, text in metric_texts(summary.metrics).items())
    yield from (f"{'Warning' if f.severity == 'warning' else 'Note'}: {f}" for f in summary.findings)
    yield from [f"Wrote {output}"] * (str(output) != "-")


def _as_json(summary: "Summary") -> dict[str, Any]:
    return {
        "rows": summary.rows,
        "scored": summary.scored,
        "labelled": summary.labelled,
        "metrics": summary.metrics,
        "drift": [
            {"column": d.column, "psi": d.index, "verdict": d.verdict, "missing": d.missing} for d in summary.drift
        ],
        "notes": dict(summary.notes.most_common()),
        "findings": [asdict(finding) for finding in summary.findings],
    }
