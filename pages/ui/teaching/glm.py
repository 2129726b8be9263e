"""How a generalised linear model works."""

import streamlit as st

from linearlab.fitting import Fit
from linearlab.presentation.wording import number
from linearlab.teaching.glm import TwoLogs, link_charts
from pages.ui.charts import show
from pages.ui.teaching.gallery import Lesson, explain, gallery, show_metrics, side_by_side

_LINKS = {
    "identity": (r"\mu", "leaves the mean as it is, so effects add"),
    "log": (r"\log\mu", "keeps the mean positive, and makes effects multiply"),
    "logit": (r"\log\frac{\mu}{1 - \mu}", "keeps the mean between 0 and 1, and makes effects multiply the odds"),
    "probit": (r"\Phi^{-1}(\mu)", "keeps the mean between 0 and 1 with the Gaussian's S-curve"),
    "cloglog": (r"\log(-\log(1 - \mu))", "keeps the mean between 0 and 1, and makes effects multiply the hazard"),
    "inverse": (r"1/\mu", "makes effects add to the reciprocal of the mean, as rates do to a waiting time"),
    "sqrt": (r"\sqrt\mu", "makes effects add to the square root of the mean"),
}


def glm_ideas(fit: Fit) -> None:
    spec = fit.spec
    lesson = Lesson(fit, "glm", {"model": spec.model, "link": spec.link, "power": spec.power})
    gallery(lesson, {"The link function": _link, "Log link or log y": _two_logs})


def _link(lesson: Lesson) -> None:
    name = lesson.fit.spec.link_name
    formula, effect = _LINKS[name]
    explain(
        "A GLM adds up the predictors as any linear model does, then bends that sum into the range that a mean can "
        f"take. The link is the function that straightens it again. The {name} link {effect}: if it suits your "
        "data, the groups on the right lie along the line.",
        rf"{formula} = \eta = x^\top\beta \qquad\qquad \mu = \mathrm{{E}}[\,y \mid x\,]",
    )
    side_by_side(dict(zip(("link-curved", "link-straight"), link_charts(lesson.small), strict=True)))
    lesson.credit()


def _two_logs(lesson: Lesson) -> None:
    explain(
        "A log link models the logarithm of the mean, while regression on log y models the mean of the logarithm. "
        "Undoing the second gives a geometric mean, which falls short of the real one. It also has to drop every "
        "zero, and where zeros are common that pushes it too high instead.",
        r"\log \mathrm{E}[y] = x^\top\beta \qquad\text{against}\qquad \mathrm{E}[\log y] = x^\top\beta",
    )
    if lesson.fit.spec.traits.response == "event":
        st.info("To see the two side by side, choose a count or an amount as the response.")
        return
    small, logs = lesson.small, TwoLogs.of(lesson.small)
    means = {"Observed mean": small.rows.y, "Log link": logs.linked, "Regression on log y": logs.logged}
    zeros = {"Rows with no logarithm": f"{small.mean(small.rows.y == 0):.0%}"}
    show_metrics({name: number(float(small.mean(values))) for name, values in means.items()} | zeros)
    show(logs.chart(), "two-logs")
    lesson.credit()
