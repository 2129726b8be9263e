"""A model at the prompt and in a notebook."""

from html import escape
from textwrap import fill

from linearlab.model.record import ModelRecord
from linearlab.presentation import wording
from linearlab.presentation.narrative import sentences
from linearlab.presentation.tables import rounded_table, term_table

_WIDTH = 100
_HEADLINES = ("r_squared", "adj_r_squared", "sigma", "deviance", "null_deviance", "df_resid", "theta", "aic", "penalty")


def as_text(model: ModelRecord) -> str:
    table = rounded_table(term_table(model), model).rename_axis(None).to_string()
    return "\n\n".join(
        filter(
            None,
            [
                "\n".join(fill(line, _WIDTH) for line in sentences(model)),
                table,
                *(fill(line, _WIDTH) for line in _notes(model)),
            ],
        )
    )


def as_html(model: ModelRecord) -> str:
    above, below = ("".join(f"<p>{escape(line)}</p>" for line in lines) for lines in (sentences(model), _notes(model)))
    table = rounded_table(term_table(model), model).to_html(border=0, index_names=False)
    # The classes stop Jupyter from reading a name such as $a$ as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{above}{table}{below}</div>'


def _notes(model: ModelRecord) -> list[str]:
    figures = [
        f"{wording.STATISTIC_NAMES[name]} {wording.number(model.statistics[name], 4)}"
        for name in _HEADLINES
        if name in model.statistics
    ]
    notes = ["; ".join(figures)] if figures else []
    if decision := model.decision:
        notes.append(f"Threshold {decision.threshold:.6g}. {decision.reason} {decision.guarantee}".strip())
    return notes + [
        f"{'Warning' if f.severity == 'warning' else 'Note'}: {f}" for f in model.findings if f.code != "event"
    ]
