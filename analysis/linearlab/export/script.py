"""A short Python script that repeats a fit. Whatever came from the user stands in it as a literal."""

from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path

from linearlab.export.methods import versions
from linearlab.fitting import Fit

_WIDTH = 100


def script(fit: Fit, data: str | PathLike[str] | None = None) -> bytes:
    """It reads `data`, or else the file that was fitted."""
    source, remark = fit.table.source, "The original file. Change the path if it has moved."
    if data is None and source is None:
        data, remark = "data.parquet", "The fit was not made from one file. Save its data under this name first."
    path = fspath(data or (source if isinstance(source, Path) else fit.table.name))
    lines = [
        f'"""Repeats a fit that was made with Linear Lab {versions()["Linear Lab"]}."""',
        "",
        *(_in_memory if fit.problem.is_in_memory else _on_dask)(fit, [f"# {remark}", f"FILE = {path!r}", ""]),
    ]
    return "\n".join([*lines, ""]).encode()


def _in_memory(fit: Fit, naming: list[str]) -> list[str]:
    lines = [
        "import linearlab as ll",
        "",
        *naming,
        _call("table = ll.read_table", ["FILE"], fit.table.preparation.options),
        _call("fit = ll.fit", ["table", repr(fit.spec.formula)], fit.spec.options),
    ]
    if fit.decision and fit.decision.policy:
        lines += ["# Change the path of the test file too, if it is elsewhere."] * bool(fit.decision.policy.test)
        lines.append(_call("fit = ll.choose_threshold", ["fit"], fit.decision.policy.options))
    return [*lines, "print(fit)"]


def _on_dask(fit: Fit, naming: list[str]) -> list[str]:
    policy = fit.decision.policy if fit.decision else None
    return [
        "import linearlab as ll",
        "from linearlab import distributed",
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
        "    print(fit)",
    ]


def _call(start: str, positional: list[str], options: Mapping[str, object]) -> str:
    arguments = [*positional, *(f"{name}={value!r}" for name, value in options.items())]
    line = f"{start}({', '.join(arguments)})"
    return line if len(line) <= _WIDTH else "\n".join([f"{start}(", *(f"    {text}," for text in arguments), ")"])
