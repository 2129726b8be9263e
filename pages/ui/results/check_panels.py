"""The Checks and Actual against expected tabs."""

import plotly.graph_objects as go
import streamlit as st

from linearlab.figures.checks import check_charts, experience_chart
from linearlab.fitting import Fit
from linearlab.fitting.checks import Check, Diagnosis
from linearlab.registry import traits_of
from pages.ui.charts import show, show_row
from pages.ui.form.state import restore_form
from pages.ui.project.record import Project
from pages.ui.project.session import about, edit, kept
from pages.ui.text import literal, show_table

_ICONS = {True: ":green[:material/check_circle:]", False: ":orange[:material/warning:]"}
_FAULTS = {
    "shape": "the shape of the fit",
    "balance": "the total of the predictions",
    "overdispersion": "overdispersion",
    "zeros": "the number of zeros",
    "distribution": "the residuals' distribution",
    "spread": "uneven scatter",
    "influence": "influential rows",
    "collinearity": "overlapping predictors",
    "events": "few events",
}


def diagnosis_of(fit: Fit) -> Diagnosis:
    return about(fit, "diagnosis", lambda: Diagnosis(fit))


def _checks(fit: Fit) -> dict[str, Check]:
    return about(fit, "checks", lambda: diagnosis_of(fit).checks, "Checking the fit…")


def failed_checks(fit: Fit, page: str) -> None:
    """One line under the answer. Overdispersion makes every interval wrong, so it gets a warning and a way out."""
    checks = _checks(fit)
    failed = [name for name, check in checks.items() if not check.passed]
    if "overdispersion" in failed:
        ratio, family = diagnosis_of(fit).pearson_ratio, fit.model.kind.if_overdispersed[0]
        warning = f"The response is overdispersed: its variance is {ratio:.2f} times the model's."
        st.warning(warning, icon=":material/warning:")
        name = traits_of(family).adjective
        if st.button(f"Switch to the {name} family", type="primary"):
            spec = fit.spec.changed(model=family, method=fit.spec.method if fit.spec.is_penalised else None)
            restore_form(page, "glm", spec, f"Switch to the {name} family")
            st.rerun() if page == "glm" else st.switch_page("pages/glm.py")
    elif failed:
        st.caption(f"{_ICONS[False]} See Checks for {', '.join(_FAULTS[name] for name in failed)}.")
    elif checks and fit.problem.encoding.predictors:
        st.caption(f"{_ICONS[True]} The model passes its checks.")


def checks_panel(page: str, fit: Fit) -> None:
    diagnosis, checks = diagnosis_of(fit), _checks(fit)
    if not checks:
        st.info("No checks apply to this fit.")
    charts = about(fit, "check charts", lambda: {name: _short_charts(diagnosis, name) for name in checks})
    for check in sorted(checks.values(), key=lambda check: check.passed):
        with st.container(border=True):
            st.markdown(
                f"{_ICONS[check.passed]} **{check.question}**  \n{literal(check.verdict)} {literal(check.remedy)}"
            )
            figures = charts[check.name]
            show_row({f"{check.name}-{number}": figure for number, figure in enumerate(figures)})
            if check.name == "influence":
                with st.expander("The most influential rows", expanded=not check.passed):
                    show_table(rows := diagnosis.influential_rows())
                    _offer_to_drop(page, rows.index.tolist())
            if check.name == "collinearity":
                with st.expander("Variance inflation of each predictor"):
                    show_table(diagnosis.inflation.rename(columns={"gvif": "GVIF", "widening": "GVIF^(1/2df)"}))


def _offer_to_drop(page: str, rows: list[int]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        row = st.selectbox("Row", rows, width=140, key=f"row-to-drop-{rows}")
        help = "It is left out of the table, as a step that Undo or the Data page takes back."
        st.button(f"Fit without row {row}", on_click=_drop, args=(page, row), help=help)


def _drop(page: str, row: int) -> None:
    def without_row(now: Project) -> Project:
        work = now.work(page)
        return now.adopting(work.changed(drop_rows=tuple(sorted({*work.drop_rows, row}))))

    edit(f"Leave out row {row}", without_row)


def _short_charts(diagnosis: Diagnosis, name: str) -> list[go.Figure]:
    return [figure.update_layout(height=min(figure.layout.height, 320)) for figure in check_charts(diagnosis, name)]


def experience_panel(fit: Fit) -> None:
    diagnosis, predictors = diagnosis_of(fit), fit.problem.encoding.predictors
    others = [name for name in fit.table.frame if name not in predictors and name != fit.problem.response.column]
    column = st.selectbox(
        "Group by",
        [*predictors, *others],
        index=None,
        placeholder="Tenths of the prediction",
        help="A column outside the model that shows a pattern here belongs in the model.",
        **kept("experience"),
    )
    groups = diagnosis.by_column(column) if column else diagnosis.by_prediction()
    outside = int(((groups["actual"] - groups["expected"]).abs() > groups["margin"] * 1.000001).sum())
    st.markdown(f"{outside} of {len(groups)} groups fall outside the shaded range of chance; about 1 in 20 should.")
    show(experience_chart(diagnosis, column), "actual-against-expected")
    if not column:
        groups = groups.set_axis(range(1, len(groups) + 1)).rename_axis("Tenth")
    shown = groups.drop(columns=["margin"] if fit.spec.exposure else ["margin", "exposure"]).rename(
        columns=str.capitalize
    )
    show_table(shown.rename(columns={"Ratio": "Actual / expected"}), hide_index=False)
