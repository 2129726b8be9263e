"""A short Python script that repeats a fit and its tables. Whatever came from the user stands in it as a literal."""

from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path
from textwrap import indent

from linearlab.export.methods import versions
from linearlab.export.paper import Paper
from linearlab.export.report_tables import chosen

_WIDTH = 100


def script(paper: Paper, data: str | PathLike[str] | None = None) -> bytes:
    """It reads `data`, or else the file that was fitted."""
    fit = paper.fit
    source, remark = fit.table.source, "The original file. Change the path if it has moved."
    if data is None and source is None:
        data, remark = "data.parquet", "The fit was not made from one file. Save its data under this name first."
    path = fspath(data or (source if isinstance(source, Path) else fit.table.name))
    lines = [
        f'"""Repeats a fit that was made with Linear Lab {versions()["Linear Lab"]}."""',
        "",
        *(_in_memory if fit.problem.is_in_memory else _on_dask)(paper, [f"# {remark}", f"FILE = {path!r}", ""]),
    ]
    return "\n".join([*lines, ""]).encode()


def _tables(paper: Paper) -> list[str]:
    options = paper.contents.changed(tables=chosen(paper.fit, paper.contents)).options
    return ["print(fit)", _call("tables = export.tables", ["fit"], options), 'print(*tables, sep="\\n")']


def _in_memory(paper: Paper, naming: list[str]) -> list[str]:
    fit = paper.fit
    lines = [
        "import linearlab as ll",
        "from linearlab import export",
        "",
        *naming,
        _call("table = ll.read_table", ["FILE"], fit.table.preparation.options),
        _call("fit = ll.fit", ["table", repr(fit.spec.formula)], fit.spec.options),
    ]
    if fit.decision and fit.decision.policy:
        lines += ["# Change the path of the test file too, if it is elsewhere."] * bool(fit.decision.policy.test)
        lines.append(_call("fit = ll.choose_threshold", ["fit"], fit.decision.policy.options))
    return [*lines, *_tables(paper)]


def _on_dask(paper: Paper, naming: list[str]) -> list[str]:
    fit = paper.fit
    policy = fit.decision.policy if fit.decision else None
    return [
        "import linearlab as ll",
        "from linearlab import distributed, export",
        *(["from linearlab.model.decision import Policy"] if policy else []),
        "",
        *naming,
        _call("spec = ll.Spec.of", [repr(fit.spec.formula)], fit.spec.options),
        _call("policy = Policy", [], policy.options) if policy else "policy = None",
        _call("options = dict", [], fit.table.preparation.options),
        "",
        'if __name__ == "__main__":',
        "    with distributed.cluster():",
        "        fit = distributed.fit_partitioned(FILE, spec, policy, **options)",
        *(indent(line, " " * 8) for line in _tables(paper)),
    ]


def _call(start: str, positional: list[str], options: Mapping[str, object]) -> str:
    arguments = [*positional, *(f"{name}={value!r}" for name, value in options.items())]
    line = f"{start}({', '.join(arguments)})"
    return line if len(line) <= _WIDTH else "\n".join([f"{start}(", *(f"    {text}," for text in arguments), ")"])
