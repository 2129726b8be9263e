"""The headline of the Imbalance page, and its Rebalancing and Calibration tabs."""

from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from linearlab.comparison.rebalancing import BASELINE, Comparison, compare_rebalancing
from linearlab.figures.calibration import calibration_chart, decision_curve
from linearlab.figures.comparisons import gain_intervals, overlaid_curves
from linearlab.findings import InputError, counted
from linearlab.presentation.wording import number
from linearlab.spec import Spec
from linearlab.thresholds.rules import percent
from pages.ui.charts import show
from pages.ui.controls import control
from pages.ui.form.state import change_form
from pages.ui.printed import show_printed
from pages.ui.project.session import remember
from pages.ui.text import literal
from pages.ui.workbench.bench import Bench, progress_bar
from pages.ui.workbench.judged import Judged
from pages.ui.workbench.settings import storing
from pages.ui.workbench.sidebar import RATIO_LABEL, RATIO_OPTIONS


def headline(bench: Bench) -> None:
    held, curve, prevalence = bench.study.held, bench.study.curve, bench.policy.prevalence
    label = f"{literal(held.response.column)} = {literal(held.response.event)}"
    opening = f"At a prevalence of {percent(prevalence)}, average" if prevalence else "Average"
    scheme = f" on held-out rows ({literal(held.scheme)})" if held.scheme else ""
    st.markdown(
        f"**{curve.positives:,} of {curve.rows.total:,} rows ({_share(curve.positives / curve.rows.total)}) have "
        f"{label}.** {opening} precision is {curve.average_precision:.2f}{scheme}; "
        f"guessing gets {number(curve.prevalence, 2)}."
    )
    if bench.policy.frozen and not bench.settings.policy.frozen:
        st.caption("To certify a resampled or penalised model, it is trained on half of the rows. That model is saved.")


def rebalancing_panel(bench: Bench) -> None:
    fit, policy = bench.fit, bench.policy
    assert fit is not None
    verdict = st.container()
    ratio = bench.settings.compared_ratio
    store = storing("Ratio to compare", lambda settings, value: settings.changed(compared_ratio=value))
    control(st.number_input, RATIO_LABEL, ratio, store, "compared-ratio", width=240, **RATIO_OPTIONS)

    def compare() -> Comparison:
        with progress_bar(fit, "Fitting each method on the same folds") as progress:
            return compare_rebalancing(fit, policy, ratio, bench.test.rows if bench.test else None, progress)

    folds, prices = (
        (policy.folds, policy.group, policy.time, bench.test and bench.test.file),
        (policy.miss_cost, policy.alarm_cost),
    )
    key = (
        fit.table.digest,
        "rebalancing",
        fit.spec.changed(rebalance=None, ratio=ratio),
        folds,
        prices,
        policy.prevalence,
    )
    comparison = remember(key, compare, "Comparing…")
    answer, reasons = comparison.verdict
    verdict.markdown(f"**Did rebalancing help? {answer}.** {literal(reasons)}")
    if winner := comparison.winner:
        _offer(verdict, winner, comparison.specs[winner], fit.spec)
    left, right = st.columns(2)
    with left:
        show(gain_intervals(comparison), "rebalancing-gain")
    with right:
        show(overlaid_curves(comparison.curves), "rebalancing-curves")
    flagged = bench.study.curve.at(bench.position.threshold).alerts / bench.study.curve.rows.total
    show_printed(_methods_table(comparison, max(round(flagged * comparison.curves[BASELINE].rows.total), 1)))
    st.caption(
        "Every method is scored on the same held-out rows, and the paired intervals hold jointly at 95%. The number of "
        f"alerts follows your threshold. Cost weights count a miss as {policy.miss_cost:,g} and a false alarm as "
        f"{policy.alarm_cost:,g}. To use a method, choose it under Folds and rebalancing."
    )
    st.markdown("**Calibration, once each method is mapped back to the real prevalence**")
    show(calibration_chart(comparison.calibrations), "rebalancing-calibration")


def _offer(place: DeltaGenerator, name: str, spec: Spec, current: Spec) -> None:
    settings = {"rebalance": spec.rebalance, "ratio": spec.ratio}
    if current == current.changed(**settings):
        place.caption("The model uses it now.")
    else:
        arguments = ("imbalance", "Rebalance by", lambda form: form.changed(**settings))
        place.button(f"Use it: {name}", on_click=change_form, args=arguments, type="primary")


def _methods_table(comparison: Comparison, alerts: int) -> pd.DataFrame:
    recall = comparison.recall_at(alerts)
    rows = {
        name: {
            "Average precision": f"{row.average_precision:.3f}",
            "Change (95% interval)": "" if name == BASELINE else f"{row.gain:+.3f} ({row.low:+.3f} to {row.high:+.3f})",
            f"Recall at {counted(alerts, 'alert')}": f"{recall[name]:.1%}",
            "Brier score": number(comparison.calibrations[name].brier),
            "Log loss": number(comparison.calibrations[name].log_loss),
            "Mean probability": _share(comparison.calibrations[name].mean_predicted),
        }
        for name, row in comparison.gains.iterrows()
    }
    return pd.DataFrame(rows).T.rename_axis("Rebalancing")


def calibration_panel(judged: Judged) -> None:
    if not judged.study.adjusted_curve.is_probability:
        raise InputError("These scores are not probabilities. Tick Recalibrate in the sidebar to turn them into some.")
    found = remember((*judged.key, "calibration"), lambda: judged.study.calibration)
    st.markdown(f"**{literal(found.verdict)}**")
    brier, loss, mean = st.columns(3)
    plain: dict[str, Any] = {"delta_color": "off", "delta_arrow": "off", "border": True}
    help = "The mean squared gap between probability and outcome. Lower is better."
    brier.metric("Brier score", number(found.brier), f"{number(found.base_brier)} with no model", help=help, **plain)
    help = "The mean surprise at the outcome. Lower is better, and a confident mistake costs most."
    loss.metric("Log loss", number(found.log_loss), f"{number(found.base_log_loss)} with no model", help=help, **plain)
    mean.metric("Mean probability", _share(found.mean_predicted), f"{_share(found.prevalence)} are positive", **plain)
    left, right = st.columns(2)
    with left:
        show(calibration_chart({"Model": found}), "calibration")
        st.caption("On the dashed line, a probability means what it says. Bars are exact 95% intervals.")
    with right:
        show(decision_curve(judged.study.adjusted_curve), "decision-curve")
        st.caption("The decision curve: the model is worth using wherever its line is the highest.")
    bins = found.bins
    counts = {
        "Predicted": bins.predicted.map(_share),
        "Rows": bins.rows.map("{:,}".format),
        "Positives": bins.positives.map("{:,}".format),
        "Observed": bins.observed.map(_share),
        "95% interval": bins.low.map(_share) + " to " + bins.high.map(_share),
    }
    show_printed(pd.DataFrame(counts).set_index("Predicted"))


def _share(share: float) -> str:
    return f"{number(100 * share, 3 if share >= 0.1 else 2)}%"
