import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linearlab import InputError
from linearlab.design import editing
from linearlab.design.formula import Formula, Variable, parse

COLUMNS = ["y", "a", "b", "c"]


@pytest.mark.parametrize(
    "text, expanded",
    [
        ("y ~ .", "y ~ a + b + c"),
        ("y ~ . - b", "y ~ a + c"),
        ("y ~ a*b + c", "y ~ a + b + c + a:b"),
        ("y ~ a*b*c - a:b:c", "y ~ a + b + c + a:b + a:c + b:c"),
        ("y ~ (a + b):c", "y ~ a:c + b:c"),
        ("y ~ b:a + a:b + a", "y ~ a + b:a"),
        ("y ~ 0 + a", "y ~ a - 1"),
        ("y ~ -1 + a", "y ~ a - 1"),
        ("y~1", "y ~ 1"),
        ("log(y) ~ log(a)^2 + spline(b) + C(c):sqrt(a)", "log(y) ~ log(a)^2 + spline(b, 4) + C(c):sqrt(a)"),
    ],
)
def test_terms_expand_as_in_r(text, expanded):
    assert str(parse(text, COLUMNS)) == expanded


@pytest.mark.parametrize(
    "text, cause",
    [
        ("y", "no ~"),
        ("y ~", "ends too soon"),
        ("y ~ a b", "unexpected 'b'"),
        ("y ~ exp(a)", "no function 'exp'"),
        ("y ~ __import__('os')", "no function"),
        ("y ~ (a + b)^2", "one column"),
        ("y ~ a^0.5", "whole number"),
        ("y ~ a + y", "is the response"),
        ("sqrt(y) ~ a", "must be a column"),
        ("y ~ aa", "Did you mean 'a'"),
        ("y ~ " + "(" * 500 + "a" + ")" * 500, "nests"),
        ("y ~ " + "a + " * 30_000 + "a", "characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text, COLUMNS)


def test_an_explosion_of_terms_is_refused():
    names = [f"x{number}" for number in range(40)]
    with pytest.raises(InputError, match="terms"):
        parse("y ~ " + "*".join(names), ["y", *names])


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1).filter(lambda name: name != "y"))
def test_any_name_survives_writing_and_reading(name):
    formula = Formula(Variable("y"), ((Variable(name, "log"),), (Variable(name, power=2),)))
    assert parse(str(formula), ["y", name]) == formula


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from([*COLUMNS, *"~+-*:^(),.`012 é/", "log(", "spline(", "C("]), max_size=12))
def test_any_text_is_a_formula_or_an_input_error(tokens):
    with contextlib.suppress(InputError):
        formula = parse("y ~ " + "".join(tokens), COLUMNS)
        assert {*map(frozenset, parse(str(formula), COLUMNS).terms)} == {*map(frozenset, formula.terms)}


def test_the_forms_edits_keep_the_rest_of_a_formula():
    formula = editing.with_interactions(parse("y ~ a + sqrt(b)", COLUMNS), [("a", "b")])
    assert str(formula) == "y ~ a + sqrt(b) + a:sqrt(b)"
    formula = editing.with_shape(formula, "square", ["a"])
    assert str(formula) == "y ~ a + a^2 + sqrt(b) + a:sqrt(b) + a^2:sqrt(b)"
    assert str(editing.with_shape(formula, "log", ["a"])) == "y ~ log(a) + sqrt(b) + log(a):sqrt(b)"
    assert str(editing.with_predictors(formula, ["b", "c"])) == "y ~ sqrt(b) + c"
    assert str(editing.with_response(formula, "a")) == "a ~ sqrt(b)"
