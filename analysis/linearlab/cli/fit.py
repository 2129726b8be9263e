"""`linearlab fit`. The heavy modules are imported only once the command runs, so that its help is instant."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

import click

from linearlab import distributed
from linearlab.cli import flags
from linearlab.cli.command import WIDTH, Command, check_outputs, say, say_json
from linearlab.findings import InputError

if TYPE_CHECKING:
    from linearlab.fitting import Fit
    from linearlab.fitting.checks import Check

_OUTPUT = click.Path(dir_okay=False, path_type=Path)
_SECTIONS = {
    "Model": flags.MODEL,
    "Column roles": flags.ROLES,
    "Threshold": flags.THRESHOLD,
    "Tables of the report": flags.CONTENTS,
    "Reading the file": flags.LAYOUT | flags.CHOICES,
    "Descent": flags.SOLVER,
}


@click.command(cls=Command, sections=_SECTIONS)
@click.argument("file")
@click.argument("formula")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the readable summary.")
@click.option("--save", type=_OUTPUT, help="Save the model, for `linearlab score`.")
@click.option("--report", type=_OUTPUT, help="Write a report: .docx for Word, or .html with charts.")
@click.option("--tables", type=_OUTPUT, multiple=True, help="Write the tables: .docx, .xlsx, .csv, .tex or .html.")
@click.option("--script", type=_OUTPUT, help="Write Python that repeats this fit.")
@click.option("--scheduler", metavar="ADDRESS", help="Fit on this Dask cluster.")
def fit(
    file: str,
    formula: str,
    as_json: bool,
    save: Path | None,
    report: Path | None,
    tables: tuple[Path, ...],
    script: Path | None,
    scheduler: str | None,
    **values: Any,
) -> None:
    """Fit a model to FILE, which can also be a folder or a quoted pattern.

    \b
    linearlab fit loans.csv "bad ~ log(income) + age*region" --model logistic
    """
    check_outputs([file, *filter(None, [values["test"]])], [path for path in (save, report, script, *tables) if path])
    if (contents := flags.given(values, flags.CONTENTS)) and not (report or script or tables):
        raise InputError("The choice of tables is for a file. Name one, as in --report paper.docx.")
    if report or script or tables:
        from linearlab import export

        for path in tables:
            export.table_format(path)
    with _fitted(file, formula, values, scheduler) as result:
        files = _files(result, contents, file, report, tables, script) if report or script or tables else {}
        if save:
            result.save(save)
        for path, content in files.items():
            export.save(path, content)
        checks = _checks(result)
    if as_json:
        say_json(_as_json(result, checks))
    else:
        say("\n\n".join([repr(result), *(fill(remark, WIDTH) for remark in _remarks(result, checks))]))


def _files(
    result: "Fit",
    contents: dict[str, Any],
    file: str,
    report: Path | None,
    tables: tuple[Path, ...],
    script: Path | None,
) -> dict[Path, bytes]:
    from linearlab import export

    paper = export.paper_of(result, **contents)
    files = {path: export.table_format(path)(paper) for path in tables}
    files |= {report: export.report_format(report)(paper)} if report else {}
    return files | ({script: export.script(paper, file)} if script else {})


@contextmanager
def _fitted(file: str, formula: str, values: dict[str, Any], scheduler: str | None) -> Iterator["Fit"]:
    """A cluster, if one is needed, stays open for the exports."""
    from linearlab.fitting import fit_spec
    from linearlab.model.decision import Policy
    from linearlab.preparation import read_table
    from linearlab.spec import Spec
    from linearlab.thresholds.choose import choose_threshold

    spec = Spec.of(formula, **flags.given(values, flags.MODEL, flags.ROLES, flags.SOLVER))
    reading, threshold = flags.given(values, flags.LAYOUT, flags.CHOICES), flags.given(values, flags.THRESHOLD)
    if "target" in threshold and "rule" not in threshold:
        raise InputError("A target belongs to a rule. Name one, as in --rule precision --target 0.9.")
    policy = Policy.of(**threshold) if threshold else None
    if scheduler or distributed.is_partitioned(file):
        with distributed.cluster(scheduler):
            yield distributed.fit_partitioned(file, spec, policy, **reading)
    else:
        result = fit_spec(read_table(file, **reading), spec)
        yield choose_threshold(result, **policy.options) if policy else result


def _checks(result: "Fit") -> list["Check"]:
    from linearlab.fitting.checks import Diagnosis

    return list(Diagnosis(result).checks.values()) if result.problem.is_in_memory else []


def _remarks(result: "Fit", checks: list["Check"]) -> Iterator[str]:
    yield from (f"Check: {c.question} {c.verdict} {c.remedy}" for c in checks if not c.passed)
    yield from (f"File: {finding}" for finding in result.table.findings if finding not in result.findings)


def _as_json(result: "Fit", checks: list["Check"]) -> dict[str, Any]:
    model = result.model
    return {
        "spec": model.spec.model_dump(mode="json", exclude_none=True),
        "response": model.response.model_dump(mode="json"),
        "statistics": model.statistics,
        "coefficients": [dict(row) for row in model.terms],
        "findings": [asdict(finding) for finding in dict.fromkeys([*model.findings, *result.table.findings])],
        "checks": [asdict(check) | {"passed": bool(check.passed)} for check in checks],
        "decision": model.decision and model.decision.model_dump(mode="json", exclude={"curve"}),
    }
