"""One test for each term."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from linearlab.design.passes import Design
from linearlab.findings import InputError
from linearlab.inference.contrasts import Inference, Test
from linearlab.inference.statistics import deviance_test
from linearlab.kernel.rows import Array
from linearlab.solvers.maximum_likelihood import maximum_likelihood
from linearlab.solvers.start import start_for


def joint_tests(inference: Inference) -> pd.DataFrame:
    """Type II tests: each term after all the others, leaving aside the interactions that contain it."""
    encoding, records = inference.problem.encoding, []
    for number, term in enumerate(encoding.terms):
        if term.variables and (inference.covariance.factor is not None or inference.estimate.has_infinite):
            records.append((encoding.term_name(term), *term_test(inference, number)))
    return pd.DataFrame(records, columns=["term", *Test._fields]).set_index("term")


def term_test(inference: Inference, term: int) -> Test:
    """An infinite estimate has no Wald test, so the likelihood ratio takes over, unless the errors are robust."""
    terms = inference.problem.encoding.terms
    relatives = [other for other, candidate in enumerate(terms) if candidate.contains(terms[term])]
    own, ignored = _contrasts(inference, [term]), _contrasts(inference, relatives)
    is_infinite = inference.estimate.has_infinite and inference.is_separated(np.vstack([own, ignored])).any()
    if not (is_infinite and len(own)) or inference.is_robust:
        return inference.test(own, ignored)
    fall = _deviance_without(inference, [term, *relatives]) - _deviance_without(inference, relatives)
    return Test(len(own), *deviance_test(fall, len(own), inference.covariance))


def _contrasts(inference: Inference, terms: Sequence[int]) -> Array:
    estimate, in_terms = inference.estimate, np.isin([c.term for c in inference.problem.encoding.columns], terms)
    return estimate.contrasts[np.tile(in_terms, estimate.likelihood.equations) & ~estimate.is_aliased]


def _deviance_without(inference: Inference, dropped: Sequence[int]) -> float:
    problem, estimate = inference.problem, inference.estimate
    kept = [term for number, term in enumerate(problem.encoding.terms) if number not in dropped]
    if not (kept and dropped):
        return estimate.deviance if kept else np.nan
    try:
        start = start_for(Design.of(problem.encoding.keeping(kept), problem.source), estimate.likelihood)
        return maximum_likelihood(start, estimate.likelihood).deviance
    except InputError:  # The smaller model cannot be fitted; the other terms' tests still stand.
        return np.nan
