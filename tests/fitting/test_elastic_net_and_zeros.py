import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import ElasticNet

import linearlab as ll


def amounts(rows, columns):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))).add_prefix("x")
    return frame.assign(y=frame.x0 - 2 * frame.x1 + rng.normal(size=rows))


@pytest.mark.parametrize("shape", [(200, 8), (20, 50)])
def test_the_elastic_net_is_scikit_learns_on_standardised_columns(shape):
    frame = amounts(*shape)
    x = frame.drop(columns="y")
    theirs = ElasticNet(0.1, l1_ratio=0.3, tol=1e-13, max_iter=10**6).fit(x / x.std(ddof=0), frame.y)
    ours = ll.fit(frame, "y ~ .", method="elastic_net", mix=0.3, penalty=0.1).coefficients.estimate
    assert list(ours) == pytest.approx([theirs.intercept_, *theirs.coef_ / x.std(ddof=0)], abs=1e-6)


@pytest.mark.parametrize(("method", "mix"), [("ridge", 0), ("lasso", 1)])
def test_its_ends_are_ridge_and_lasso(method, mix):
    frame = amounts(100, 6)
    ours, end = ll.fit(frame, "y ~ .", method="elastic_net", mix=mix), ll.fit(frame, "y ~ .", method=method)
    pd.testing.assert_frame_equal(ours.coefficients, end.coefficients)


@pytest.mark.parametrize(("model", "extra"), [("poisson", 0), ("poisson", 0.15), ("negative_binomial", 0.15)])
def test_extra_zeros_are_noticed_and_the_rootogram_has_the_familys_frequencies(model, extra):
    rng = np.random.default_rng(1)
    x = rng.normal(size=2000)
    frame = pd.DataFrame({"x": x, "y": rng.poisson(np.exp(1.5 + 0.4 * x)) * (rng.random(2000) >= extra)})
    fit = ll.fit(frame, "y ~ x", model=model)
    diagnosis, means, theta = ll.Diagnosis(fit), fit.rows.fitted, fit.statistics.get("theta")
    assert diagnosis.checks["zeros"].passed == (not extra)
    family = stats.nbinom(theta, theta / (theta + means)) if theta else stats.poisson(means)
    table = diagnosis.count_frequencies
    assert list(table.expected) == pytest.approx([family.pmf(count).sum() for count in table.index])
    assert list(table.observed) == list(np.bincount(frame.y)[: len(table)])


def test_few_clusters_do_not_hide_extra_zeros():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"site": [0, 1, 2] * 200, "y": rng.poisson(200, 600) * (rng.random(600) > 0.4)})
    assert not ll.Diagnosis(ll.fit(frame, "y ~ 1", model="poisson", cluster="site")).checks["zeros"].passed
