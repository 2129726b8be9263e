import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest


def synthetic_claims(size, seed=0):
    """Sorted by region, so that most partitions lack most levels."""
    rng = np.random.default_rng(seed)
    region = np.sort(rng.choice(list("abcdefghi"), size, p=[0.02, *[0.1225] * 8]))[::-1]
    x, z, years = rng.normal(size=size), rng.gamma(2, size=size) + 0.1, rng.uniform(0.5, 2, size)
    eta = 0.6 * x - 0.2 * z + 0.4 * (region < "e")
    chance, tries = 1 / (1 + np.exp(1 - eta)), rng.integers(1, 9, size)
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "region": region,
            "plan": rng.choice(["basic", "plus"], size),
            "level": eta + rng.normal(size=size),
            "fraud": np.where(rng.random(size) < chance, "fraud", "honest"),
            "grade": np.array(["low", "mid", "top"])[np.digitize(eta + rng.logistic(size=size), [-0.5, 1])],
            "claims": rng.poisson(years * np.exp(eta) * rng.gamma(3, 1 / 3, size)),
            "cost": rng.gamma(3, np.exp(eta) / 3),
            "hits": rng.binomial(tries, chance),
            "tries": tries,
            "years": years,
            "copies": rng.integers(0, 4, size),
            "broker": rng.integers(0, 60, size),
        }
    )


@pytest.fixture(scope="session")
def claims():
    return synthetic_claims(1_200)


@pytest.fixture(scope="session")
def many_claims():
    return synthetic_claims(200_000)


@pytest.fixture(scope="session")
def cut():
    """A Dask DataFrame cut at some shares of the rows. By default two partitions are empty and one has 3 rows."""

    def at(frame, shares=(0, 0.0025, 0.4, 0.4)):
        edges = [0, *(int(share * len(frame)) for share in shares), len(frame)]
        return dd.from_map(lambda start, stop: frame.iloc[start:stop], edges[:-1], edges[1:], meta=frame.iloc[:0])

    return at


@pytest.fixture(scope="session")
def assert_same_fit():
    """The reference is the fit in memory, which other tests hold to R."""

    def check(found, expected):
        pd.testing.assert_frame_equal(found.coefficients, expected.coefficients, rtol=1e-6, atol=1e-6)
        assert found.statistics == pytest.approx(expected.statistics, rel=1e-6, abs=1e-9)
        assert found.model.response == expected.model.response

    return check
