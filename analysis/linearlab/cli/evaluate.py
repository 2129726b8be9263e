"""`linearlab evaluate`. The heavy modules are imported only once the command runs, so that its help is instant."""

from dataclasses import asdict
from pathlib import Path
from textwrap import fill
from typing import Any, get_args

import click

from linearlab.cli import flags
from linearlab.cli.command import WIDTH, Command, check_outputs, say, say_json
from linearlab.files import replacing
from linearlab.options import Period

_OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.command(cls=Command, sections={"Reading the file": flags.LAYOUT})
@click.argument("model_file", metavar="MODEL")
@click.argument("file")
@click.option("--by", metavar="COLUMN", help="Also give each level, band or period of this column.")
@click.option("--period", type=click.Choice(get_args(Period)), help="How to divide a column of dates.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the readable summary.")
@click.option("--scores", type=_OUTPUT, help="Write each row's label, probability and flag as CSV.")
@click.option("--thresholds", type=_OUTPUT, help="Write the counts and measures at each threshold as CSV.")
def evaluate(
    model_file: str,
    file: str,
    by: str | None,
    period: Period | None,
    as_json: bool,
    scores: Path | None,
    thresholds: Path | None,
    **values: Any,
) -> None:
    """Judge a saved two-class MODEL, at its threshold, on the labelled rows of FILE.

    \b
    linearlab evaluate model.json test.csv --by region
    """
    from linearlab.model.new_data import NewData
    from linearlab.reading.writing import csv_of
    from linearlab.saved import load_model
    from linearlab.scoring.evaluation import study_on, threshold_of, with_areas
    from linearlab.thresholds.downloads import score_table, threshold_table
    from linearlab.thresholds.segments import Segments, segment_texts, separation, shortfalls

    check_outputs([model_file, file], [path for path in (scores, thresholds) if path])
    model = load_model(model_file)
    study, threshold = (
        study_on(model, NewData.of(file, model.preparation, **flags.given(values, flags.LAYOUT))),
        threshold_of(model),
    )
    table = with_areas(Segments.of(study, by, period), threshold)
    for path, build in ((scores, score_table), (thresholds, threshold_table)):
        if path:
            with replacing(path) as draft:
                draft.write_bytes(csv_of(build(study, threshold)))
    findings = study.held.findings
    if as_json:
        segments = table.rename_axis("segment").reset_index().to_dict("records")
        say_json({"threshold": threshold, "segments": segments, "findings": [asdict(each) for each in findings]})
        return
    opening = f"At a threshold of {threshold:.6g}, with 95% intervals:"
    remarks = [separation(study.curve), *[shortfalls(table)] * bool(by), *(f"Warning: {each}" for each in findings)]
    printed = segment_texts(table).rename_axis(None).to_string()
    say("\n\n".join([opening, printed, *(fill(line, WIDTH) for line in remarks if line)]))
