"""Blocks keep wide factors as codes, yet behave as the dense matrix would."""

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import linearlab as ll
from linearlab.design.layout import Layout
from linearlab.design.problem import prepare
from linearlab.kernel.rows import spread
from linearlab.kernel.threads import sum_over
from linearlab.preparation import as_table


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    factors = {name: rng.integers(0, count, 500).astype(str) for name, count in (("u", 9), ("v", 8), ("g", 3))}
    return pd.DataFrame({"y": rng.normal(size=500), "x": rng.normal(5, 1, 500), **factors})


def by_label(frame, label):
    column = np.ones(len(frame))
    for part in label.split(":"):
        name, _, level = part.rstrip("]").partition("[")
        column = column * (1 if part == "Intercept" else frame[name] == level if level else frame[name])
    return np.asarray(column, float)


@pytest.mark.parametrize("formula", ["y ~ u + v + x", "y ~ u*x + v*g", "y ~ g*x + u:v - 1"])
def test_every_operation_matches_dense_algebra(frame, formula):
    problem, rng = prepare(as_table(frame), ll.Spec.of(formula)), np.random.default_rng(1)
    block = Layout.of(problem.encoding).block(problem.rows)
    dense = np.column_stack([by_label(frame, label) for label in problem.encoding.labels])
    beta, weights, groups = rng.normal(size=dense.shape[1]), rng.random(500), rng.integers(0, 4, 500)
    gram = dense.T @ (dense * weights[:, None])
    assert block.coded
    assert block.times(beta) == pytest.approx(dense @ beta)
    assert block.sums(weights) == pytest.approx(weights @ dense)
    np.testing.assert_allclose(block.gram(weights), gram)
    assert block.quadratic(gram) == pytest.approx(np.einsum("ij,jk,ik->i", dense, gram, dense))
    np.testing.assert_allclose(block.group_sums(weights, groups, 4), (np.eye(4)[groups].T * weights) @ dense)


def test_a_spread_sample_has_no_repeats_and_no_period():
    positions = spread(100_000, 1_000)
    assert len(np.unique(positions)) == 1_000
    assert np.bincount(positions % 4) == pytest.approx(250, abs=30)


@pytest.mark.parametrize("blocks", [1, 3])
def test_a_pass_of_any_length_holds_blas_to_one_thread_and_then_lets_go(blocks):
    def threads(_):
        return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]

    with threadpool_limits(2):
        before = threads(None)
        assert set(sum_over(threads, range(blocks))) == {1}
        assert threads(None) == before
