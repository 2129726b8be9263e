"""What scoring a file found. The summaries of its parts add up to the summary of the whole."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from linearlab.findings import Finding, counted, quoted
from linearlab.kernel.rows import Array
from linearlab.model.outcomes import unknown_labels
from linearlab.presentation.wording import number
from linearlab.saved import Model
from linearlab.scoring.drift import FEWEST_ROWS, Drift, Spread, drifts
from linearlab.scoring.realised import Classes, Realised
from linearlab.thresholds.curve import ThresholdCurve

_MOST_NOTES = 50


@dataclass(frozen=True, eq=False)
class Summary:
    """`predicted` counts the rows put in each class, or else holds the sum of the predictions."""

    model: Model = field(repr=False)
    rows: int
    scored: int
    predicted: Array = field(repr=False)
    notes: Counter[str] = field(repr=False)
    counts: dict[str, Spread] = field(repr=False)
    realised: Realised | None = field(repr=False)
    findings: tuple[Finding, ...] = ()

    def __add__(self, other: "Summary") -> "Summary":
        parts: list[Any] = [part for part in (self.realised, other.realised) if part]
        return Summary(
            model=self.model,
            rows=self.rows + other.rows,
            scored=self.scored + other.scored,
            predicted=self.predicted + other.predicted,
            notes=Counter(dict((self.notes + other.notes).most_common(_MOST_NOTES))),
            counts={column: counts + other.counts[column] for column, counts in self.counts.items()},
            realised=sum(parts[1:], parts[0]) if parts else None,
            findings=tuple(dict.fromkeys([*self.findings, *other.findings])),
        )

    @cached_property
    def drift(self) -> list[Drift]:
        """Each predictor against training, from the one that has moved most."""
        return drifts(self.model, self.counts)

    @property
    def labelled(self) -> int:
        """How many scored rows hold the response."""
        return round(self.realised.rows) if self.realised else 0

    @property
    def unknown_labels(self) -> str:
        """A sentence on the rows that the metrics leave out for their label; empty if there are none."""
        return unknown_labels(self.model.response, self.realised.unknown) if isinstance(self.realised, Classes) else ""

    @property
    def metrics(self) -> dict[str, float]:
        """How the predictions did on the rows that hold the response. Empty if there are none."""
        found = self.realised.metrics if self.realised and self.labelled else {}
        return {name: float(value) for name, value in found.items() if np.isfinite(value)}

    @property
    def skipped(self) -> list[Finding]:
        """The findings on lines under the header that were not read as rows."""
        return [f for f in self.findings if f.code in ("units_row", "summary_rows", "footer", "chosen_lines")]

    @property
    def headline(self) -> str:
        if self.scored == self.rows:
            return " ".join(
                [
                    f"Scored {'all ' * (self.rows > 1 and not self.skipped)}{counted(self.rows, 'row')}.",
                    *self._predictions(),
                ]
            )
        return " ".join([f"Scored {self.scored:,} of {counted(self.rows, 'row')}.", *self._predictions()])

    def _predictions(self) -> Iterator[str]:
        response, decision = self.model.response, self.model.decision
        if not self.scored:
            return
        if not response.classes:
            yield f"The predictions average {number(self.predicted[0] / self.scored, 4)}."
        elif response.is_binary:
            flagged, verb = self.predicted[1], "Flagged" if decision else "Predicted"
            expected = ""
            if decision and decision.curve:
                curve = ThresholdCurve.from_saved(decision.curve)
                curve = curve.at_prevalence(decision.policy.prevalence if decision.policy else None)
                expected = f", against {_percent(curve.at(decision.threshold).alerts / curve.rows.total)} in validation"
            event = f"{response.column} = {response.event}"
            yield f"{verb} {flagged:,.0f} as {event} ({_percent(flagged / self.scored)}{expected})."
        else:
            commonest = np.argsort(-self.predicted, kind="stable")[:5]
            tally = ", ".join(f"{self.predicted[at]:,.0f} as {response.classes[at]}" for at in commonest)
            yield f"Predicted {tally}{', and others' * (len(response.classes) > 5)}."

    @property
    def drift_sentence(self) -> str:
        moved = [drift.column for drift in self.drift if drift.has_moved]
        sparse = [drift.column for drift in self.drift if np.isnan(drift.index)]
        if len(sparse) == len(self.drift):
            return f"Drift needs a predictor with at least {FEWEST_ROWS} values."
        gaps = f"{quoted(sparse)} {'are' if sparse[1:] else 'is'} empty, or too nearly so to judge. " if sparse else ""
        if moved:
            return f"{gaps}{quoted(moved)} {'have' if moved[1:] else 'has'} drifted from the training data."
        return f"{gaps}No {'other ' * bool(sparse)}predictor has drifted from the training data."


def _percent(share: float) -> str:
    return f"{number(100 * share, 2 if share < 0.1 else 3)}%"
