"""Do groups differ in a variable? Standardised differences as in R's tableone, and the usual tests."""

from itertools import combinations

import numpy as np

from linearlab.kernel.rows import Array

_FEWEST_EXPECTED = 5


@np.errstate(all="ignore")
def difference_of_means(means: Array, sds: Array) -> float:
    """For more than two groups, the mean over their pairs."""
    pairs = combinations(zip(means, sds, strict=True), 2)
    return _mean([abs(a - b) / np.sqrt((s**2 + t**2) / 2) if a != b else 0.0 for (a, s), (b, t) in pairs])


def difference_of_shares(counts: Array) -> float:
    """Yang and Dalton's (2012), from groups x levels."""
    gaps = []
    for a, b in combinations(counts / counts.sum(axis=1, keepdims=True), 2):
        spread = (np.diag(a + b) - np.outer(a, a) - np.outer(b, b)) / 2
        gaps.append(np.sqrt(max((a - b) @ np.linalg.pinv(spread, 1e-12) @ (a - b), 0)) if (a * b).any() else np.inf)
    return _mean(gaps)


def _mean(values: list[float]) -> float:
    return float(np.mean(values)) if values else np.nan


@np.errstate(all="ignore")
def welch(sizes: Array, means: Array, sds: Array) -> tuple[float, str]:
    from statsmodels.stats.oneway import anova_generic

    if len(sizes) < 2 or not (sds > 0).any():
        return np.nan, ""
    if len(sizes) > 2:
        return float(anova_generic(means, sds**2, sizes, use_var="unequal").pvalue), "Welch's ANOVA"
    from scipy.stats import ttest_ind_from_stats

    sides = (figure for side in zip(means, sds, sizes, strict=True) for figure in side)
    return float(ttest_ind_from_stats(*sides, equal_var=False).pvalue), "Welch's t"


def kruskal_wallis(values: Array, groups: Array, counts: Array) -> tuple[float, str]:
    """With ties allowed for. SciPy's takes no counts."""
    from scipy.stats import chi2

    place = np.unique(values, return_inverse=True)[1]
    tied, sizes = np.bincount(place, counts), np.bincount(groups, counts)
    ranks, filled = (np.cumsum(tied) - tied / 2 - tied.sum() / 2)[place], sizes > 0
    if filled.sum() < 2 or not ranks.any():
        return np.nan, ""
    between = np.sum(np.bincount(groups, ranks * counts)[filled] ** 2 / sizes[filled])
    return float(chi2.sf((tied.sum() - 1) * between / (ranks**2 @ counts), filled.sum() - 1)), "Kruskal-Wallis"


def independence(counts: Array) -> tuple[float, str]:
    """Pearson's test with no continuity correction, or Fisher's where it would not hold."""
    from scipy import stats

    counts = counts[:, counts.any(axis=0)].round().astype(np.int64)
    if min(counts.shape) < 2:
        return np.nan, ""
    pearson = stats.chi2_contingency(counts, correction=False)
    if pearson.expected_freq.min() >= _FEWEST_EXPECTED:
        return float(pearson.pvalue), "Chi-squared"
    if counts.shape == (2, 2):
        return float(stats.fisher_exact(counts).pvalue), "Fisher's exact"
    tables = stats.random_table(counts.sum(axis=1), counts.sum(axis=0), seed=0)
    chances = tables.logpmf(tables.rvs(19_999, method="patefield"))
    return (np.count_nonzero(chances <= tables.logpmf(counts) + 1e-7) + 1) / 20_000, "Fisher's, simulated"
