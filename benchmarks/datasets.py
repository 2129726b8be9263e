"""Seeded synthetic tables for the benchmarks."""

import numpy as np
import pandas as pd

FACTOR_LEVELS = (5, 12, 22, 50, 200)


def numbers(rows: int, columns: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Columns in mixed units, each correlated 0.6 with the last, and a signal with a standard deviation of 1."""
    frame, signal, latent = {}, np.zeros(rows), rng.standard_normal(rows)
    for column in range(columns):
        latent = 0.6 * latent + 0.8 * rng.standard_normal(rows)
        signal += rng.normal() * latent
        frame[f"x{column}"] = (latent + 3) * 10.0 ** (column % 7 - 2)
    return pd.DataFrame(frame, copy=False), signal / signal.std()


def table(model: str, rows: int, columns: int) -> pd.DataFrame:
    """Numbers x0, x1, ... and a response y that suits the model. About 5% of a logistic response is positive."""
    rng = np.random.default_rng(0)
    frame, signal = numbers(rows, columns, rng)
    mean = np.exp(signal / 2)
    responses = {
        "linear": lambda: signal + rng.standard_normal(rows),
        "logistic": lambda: 1 * (rng.logistic(size=rows) < signal - (3.4 if rows > 1000 else 1)),
        "lda": lambda: np.digitize(signal + rng.logistic(size=rows), [-2, -0.6, 0.6, 2]),
        "poisson": lambda: rng.poisson(mean),
        "negative_binomial": lambda: rng.poisson(rng.gamma(2, mean / 2)),
        "gamma": lambda: rng.gamma(3, mean / 3),
        "inverse_gaussian": lambda: rng.wald(mean, 5),
        "tweedie": lambda: rng.gamma(rng.poisson(np.sqrt(mean)), np.sqrt(mean)),
    }
    y = responses[{"multinomial": "lda", "quasipoisson": "negative_binomial"}.get(model, model)]()
    return pd.concat([frame, pd.Series(y, name="y")], axis=1)


def in_one_array(frame: pd.DataFrame) -> pd.DataFrame:
    """With its predictors in one piece of memory, as when made from a NumPy array. Peers then need not gather them."""
    predictors = frame.drop(columns="y")
    return pd.DataFrame(predictors.to_numpy(), columns=predictors.columns).assign(y=frame["y"])


def policies(rows: int, dtype: str = "category") -> pd.DataFrame:
    """Claim counts y with an exposure, 8 numbers and 5 factors."""
    rng = np.random.default_rng(0)
    frame, signal = numbers(rows, 8, rng)
    for levels in FACTOR_LEVELS:
        shares = rng.gamma(4, size=levels)
        codes = rng.choice(levels, rows, p=shares / shares.sum())
        signal += rng.normal(0, 0.5, levels)[codes]
        frame[f"f{levels}"] = pd.Series(pd.Categorical.from_codes(codes, [f"L{n:03}" for n in range(levels)])).astype(
            dtype
        )
    frame["exposure"] = rng.uniform(0.1, 1, rows)
    frame["y"] = rng.poisson(frame["exposure"] * np.exp(0.3 * signal - 2))
    return frame
