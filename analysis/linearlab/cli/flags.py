"""The flags of the commands, named after the options of `fit`, `read_table` and `choose_threshold`.

A flag that is not given stays None, so the defaults and the checks are those of the records alone.
"""

import csv
from collections.abc import Mapping
from typing import Any, get_args

import click

from linearlab import options
from linearlab.registry import MODELS

Flags = dict[str, click.Option]


class _Choice(click.Choice):
    """Listed in the help text, where a long list can wrap."""

    def __init__(self, values: object) -> None:
        super().__init__(list(values) if isinstance(values, dict) else get_args(values), case_sensitive=False)

    def normalize_choice(self, choice: Any, ctx: click.Context | None) -> str:
        return super().normalize_choice(choice, ctx).replace("-", "_")


def _flag(name: str, kind: Any, text: str, metavar: str | None = None, **settings: Any) -> click.Option:
    if isinstance(kind, _Choice):
        text, metavar = f"{text} One of {', '.join(kind.choices)}.", "NAME"
    metavar = metavar or {float: "NUMBER", int: "N"}.get(kind)
    return click.Option([f"--{name.replace('_', '-')}"], type=kind, help=text, metavar=metavar, **settings)


def _switch(declaration: str, text: str) -> click.Option:
    return click.Option([declaration], is_flag=True, default=None, help=text)


def _by_column(name: str, metavar: str, text: str, read: Any = str) -> click.Option:
    """A flag that is given once for each column, as COLUMN=VALUE."""

    def collected(context: click.Context, flag: click.Parameter, given: tuple[str, ...]) -> dict[str, Any] | None:
        pairs = [pair.split("=", 1) for pair in given]
        try:
            return {column: read(value) for column, value in pairs} or None
        except ValueError:
            raise click.BadParameter(f"Write it as {metavar}.") from None

    return _flag(name, str, f"{text} Can be repeated.", metavar, multiple=True, callback=collected)


def _words(text: str) -> list[str]:
    return next(csv.reader([text]))


def _pairs(text: str) -> dict[str, str]:
    return dict(word.split("=", 1) for word in _words(text))


def _numbers(text: str) -> list[float]:
    try:
        return [float(word) for word in text.split(",")]
    except ValueError:
        raise ValueError("Give numbers with commas between them, such as 1,0.5.") from None


def _lines(text: str) -> list[int]:
    try:
        return [int(word) for word in text.split(",")]
    except ValueError:
        raise ValueError("Give line numbers with commas between them, such as 7,12.") from None


def _priors(text: str) -> str | dict[str, float]:
    try:
        pairs = [] if text == "equal" else [word.rsplit("=", 1) for word in _words(text)]
        return {label: float(share) for label, share in pairs} or text
    except ValueError:
        raise ValueError("Give 'equal', or a share for each class, such as yes=0.1,no=0.9.") from None


def _filter(text: str) -> dict[str, Any]:
    low, is_range, high = text.partition("..")
    return {"low": low or None, "high": high or None} if is_range else {"labels": _words(text)}


def _separator(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


def _named(*flags: click.Option, **renamed: click.Option) -> Flags:
    return {str(flag.name): flag for flag in flags} | renamed


MODEL = _named(
    _flag("model", _Choice(MODELS), "The model; linear by default."),
    _flag("link", _Choice(options.Link), "The link function."),
    _flag("power", float, "Tweedie's power, between 1 and 2."),
    _flag("method", _Choice(options.Method), "In place of maximum likelihood."),
    _flag("penalty", float, "For ridge, lasso and the elastic net; cross-validated by default."),
    _flag("mix", float, "The lasso's share of the elastic net, from 0 to 1; 0.5 by default."),
    _flag("positive", str, "The event; by default the affirmative or rarer label.", "LABEL"),
    _flag("interest", str, "The predictor that leads the sentences and the forest plot.", "COLUMN"),
    _by_column("reference", "COLUMN=LEVEL", "A reference level."),
    _switch("--largest-reference", "Each other factor's reference is its largest level."),
    _flag("priors", _priors, "For LDA: equal, or as in yes=0.1,no=0.9.", "SHARES"),
    _flag("missing", str, "drop rows with a missing predictor (the default), or fill and flag the gaps.", "drop|fill"),
    _flag("cov", _Choice(options.Covariance), "Robust standard errors."),
    _flag("confidence", float, "The level of the intervals; 0.95 by default."),
    _flag("rebalance", _Choice(options.Rebalance), "Rebalance two classes for training."),
    _flag("ratio", float, "Negatives for each positive after rebalancing."),
)
ROLES = _named(
    _flag("weights", str, "Precision weights, as in R.", "COLUMN"),
    _flag("frequency", str, "How many times each row occurs.", "COLUMN"),
    _flag("trials", str, "The trials behind a count of successes.", "COLUMN"),
    _flag("exposure", str, "Time at risk; its logarithm is the offset.", "COLUMN"),
    _flag("offset", str, "Added to the linear predictor as it is.", "COLUMN"),
    _flag("cluster", str, "Cluster the standard errors.", "COLUMN"),
)
SOLVER = _named(
    _flag("solver", _Choice(options.Solver), "In place of the exact solver."),
    _flag("rate", float, "The learning rate."),
    _flag("start", _numbers, "The starting coefficients, as in 1,0.5.", "NUMBERS"),
    _flag("iterations", int, "The most steps to take."),
    _flag("scaling", _Choice(options.Scaling), "How the columns are scaled for descent."),
)
THRESHOLD = _named(
    _flag("rule", _Choice(options.Rule), "How to choose the threshold of a two-class model."),
    _flag("target", float, "The rule's floor or cap (0.9 for 90%), number of alerts, or threshold."),
    _switch("--certify/--no-certify", "Certify the floor or cap (the default), or only read it off."),
    _flag("beta", float, "For f_beta: how many times more recall counts than precision."),
    _flag("miss_cost", float, "The cost of a missed positive."),
    _flag("alarm_cost", float, "The cost of an alert."),
    _flag("amount", str, "What is at stake in each row.", "COLUMN"),
    _flag("folds", int, "How many folds to hold out in turn."),
    _flag("group", str, "Hold out whole groups.", "COLUMN"),
    _flag("time", str, "Train on the past and test on what follows.", "COLUMN"),
    _switch("--frozen", "Train on half of the rows, study the rest, and keep that very model."),
    _flag("test", str, "Labelled rows that the model never saw, in place of folds.", "FILE"),
    _switch("--recalibrate", "Recalibrate the probabilities on held-out rows."),
    _flag("prevalence", float, "The share of positives in production."),
    confidence=_flag("certainty", float, "The confidence of the guarantee; 0.95 by default."),
)
CONTENTS = _named(
    _flag("by", str, "The groups of Table 1.", "COLUMN"),
    _flag("described", _words, "The columns of Table 1, if not the model's.", "A,B"),
    _switch("--group-tests", "Test the differences between those groups."),
    _flag("means", _words, "The factors that get adjusted means and pairwise contrasts.", "A,B"),
    _flag("adjust", _Choice(options.Adjustment), "For the pairwise contrasts; tukey by default."),
    _flag("subgroups", _words, "The columns within whose levels the effect of interest is shown.", "A,B"),
    tables=_flag("include", _words, "The tables, as in data,coefficients,validation.", "A,B"),
)
LAYOUT = _named(
    _flag("encoding", str, "Such as utf-8 or cp1252.", "NAME"),
    _flag("separator", _separator, "One character, or tab.", "MARK"),
    _flag("sheet", str, "The sheet of a workbook, or the file in a zip.", "NAME"),
    _flag("header", int, "The line that names the columns; 0 for none."),
    _flag("footer", int, "How many rows to drop at the end; 0 keeps all."),
    _flag("ragged", str, "What to do with rows of the wrong length.", "skip|pad"),
    _flag("decimal", str, "The decimal mark, where the file leaves doubt.", "MARK"),
    _flag("date_order", str, "Day or month first, where the file leaves doubt.", "dmy|mdy"),
    _flag("last_year", int, "The latest year that two digits can stand for."),
    _flag("censored", str, "What values such as <0.5 count as.", "limit|half|missing"),
    _flag("case", str, "Labels such as Aa and aa: one label, or two.", "merge|keep"),
    _flag("keep", _lines, "Lines to read as data, whatever they look like.", "N,N"),
    _flag("skip", _lines, "Lines to leave out.", "N,N"),
)
CHOICES = _named(
    types=_by_column("type", "COLUMN=TYPE", "Read as number, date, label or text."),
    missing_codes=_by_column("missing_codes", "COLUMN=A,B", "Values that mean missing.", _words),
    filters=_by_column("filter", "COLUMN=RULE", "Keep rows: age=18..65, age=18.. or area=city,town.", _filter),
    pooled=_by_column("pool", "COLUMN=A,B", "Labels to merge into one.", _words),
    derived=_by_column("derive", "NAME=EXPRESSION", "A new column, as in bmi=weight/height^2."),
    labels=_by_column("labels", "COLUMN=A=B,C=D", "New labels in their order, as in race=1=white,2=other.", _pairs),
    where=_flag("where", str, "Keep the rows that meet this. Can be repeated.", "CONDITION", multiple=True),
    drop_rows=_flag("drop_rows", _lines, "Rows to leave out, by their numbers.", "N,N"),
    display_names=_by_column("display_name", "COLUMN=NAME", "What tables and charts call a column."),
    units=_by_column("unit", "COLUMN=UNIT", "A column's unit, for tables and charts."),
)


def given(values: Mapping[str, Any], *groups: Flags) -> dict[str, Any]:
    """The keyword arguments that the flags of some groups stand for."""
    found = {option: values[str(flag.name)] for group in groups for option, flag in group.items()}
    return {option: value for option, value in found.items() if value not in (None, ())}
