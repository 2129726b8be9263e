"""The changes that the model form makes to a formula. Each leaves the rest of a typed formula as it is."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import product

from linearlab.design.formula import Formula, Product, Variable

SHAPES = ("log", "square", "spline", "C")
_SPLINE_SIZE = 4


def with_response(formula: Formula, column: str) -> Formula:
    return replace(without(formula, [column]), response=Variable(column))


def without(formula: Formula, columns: Collection[str]) -> Formula:
    return _with_terms(formula, (term for term in formula.terms if not any(v.column in columns for v in term)))


def with_predictors(formula: Formula, columns: Sequence[str]) -> Formula:
    kept = without(formula, set(formula.predictors) - set(columns))
    return _with_terms(formula, [*kept.terms, *((Variable(name),) for name in columns if name not in kept.predictors)])


def shaped(formula: Formula, shape: str) -> list[str]:
    """The columns that have one of `SHAPES`."""
    variables = (variable for term in formula.terms for variable in term)
    return list(
        dict.fromkeys(v.column for v in variables if (v.power == 2 if shape == "square" else v.function == shape))
    )


def with_shape(formula: Formula, shape: str, columns: Collection[str]) -> Formula:
    """Exactly these columns have the shape, in every term; those that lose it become straight lines."""
    forms = {name: [Variable(name)] for name in shaped(formula, shape) if name not in columns}
    for name in set(columns) - set(shaped(formula, shape)):
        forms[name] = {
            "log": [Variable(name, "log")],
            "square": [Variable(name), Variable(name, power=2)],
            "spline": [Variable(name, "spline", _SPLINE_SIZE)],
            "C": [Variable(name, "C")],
        }[shape]
    return _with_terms(
        formula, (new for term in formula.terms for new in product(*(forms.get(v.column, [v]) for v in term)))
    )


def interactions(formula: Formula) -> list[tuple[str, ...]]:
    return list(dict.fromkeys(pair for term in formula.terms if len(pair := _columns(formula, term)) > 1))


def with_interactions(formula: Formula, chosen: Sequence[tuple[str, ...]]) -> Formula:
    terms = [term for term in formula.terms if len(columns := _columns(formula, term)) == 1 or columns in chosen]
    for columns in chosen:
        if columns not in interactions(formula):
            forms = (
                [t[0] for t in formula.terms if len(t) == 1 and t[0].column == name] or [Variable(name)]
                for name in columns
            )
            terms += product(*forms)
    return _with_terms(formula, terms)


def _columns(formula: Formula, term: Product) -> tuple[str, ...]:
    own = {variable.column for variable in term}
    return tuple(own) if len(own) == 1 else tuple(name for name in formula.predictors if name in own)


def _with_terms(formula: Formula, terms: Iterable[Product]) -> Formula:
    distinct = {frozenset(term): tuple(dict.fromkeys(term)) for term in terms}
    return replace(
        formula, terms=tuple(sorted(distinct.values(), key=len)), intercept=formula.intercept or not distinct
    )
