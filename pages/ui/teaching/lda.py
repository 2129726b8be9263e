"""How Fisher's discriminant works."""

import streamlit as st

from linearlab.fitting import Fit
from linearlab.teaching.turning_line import best_angle, turning_line
from pages.ui.charts import show
from pages.ui.project.session import about, kept
from pages.ui.results.lda_panels import discrimination_of
from pages.ui.teaching.gallery import explain


def lda_ideas(fit: Fit) -> None:
    explain(
        "Drop every row onto a line, and the classes become heaps along it. Fisher's ratio is high when the heaps are "
        "far apart and each is narrow. LDA finds the line with the highest ratio among all your columns at once; here "
        "you can hunt for it by hand in two of them.",
        r"J(w) = \frac{w^\top S_B\,w}{w^\top S_W\,w} = \frac{\text{variance between classes}}"
        r"{\text{variance within classes}}",
    )
    found = discrimination_of(fit)
    if len(found.varying) < 2:
        st.info("A line needs two columns to turn in. Add another predictor.")
        return
    left, right = st.columns(2)
    names = {found.columns[column]: int(column) for column in found.varying}
    across, up = (found.columns[column] for column in found.best_pair)
    first = left.selectbox("Across", names, list(names).index(across), **kept("across", fit.spec.formula))
    others = [name for name in names if name != first]
    second = right.selectbox("Up", others, others.index(up if up != first else across), **kept("up", fit.spec.formula))
    pair = names[first], names[second]
    show(about(fit, ("turning", pair), lambda: turning_line(found, pair)), "turning-line")
    st.caption(f"In these two columns the best line lies at {best_angle(found, pair):.0f}°.")
