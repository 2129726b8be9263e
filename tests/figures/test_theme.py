import numpy as np

from linearlab.figures import theme


def test_thinning_keeps_the_extremes_of_every_column():
    x, y = np.random.default_rng(0).normal(size=(2, 50_000))
    kept = theme.thinned(x, y, most=500)
    assert 450 < len(kept) <= 500
    assert {x.argmin(), x.argmax(), y.argmin(), y.argmax()} <= set(kept)


def test_titles_hold_no_tag_formula_or_template_field():
    title = theme.figure("<b>%{x}</b> $a$", "").layout.xaxis.title.text
    assert title == "&lt;b&gt;%&#123;x}&lt;/b&gt; &#36;a&#36;"
