"""Class weights, undersampling, oversampling and SMOTE, with the probabilities mapped back to the real prevalence."""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from linearlab.design.problem import Problem
from linearlab.findings import InputError
from linearlab.kernel.rows import Array, Rows
from linearlab.kernel.threads import sum_over
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.links import logistic

_NEIGHBOURS = 5
# Neighbours are sought within random batches of this many rows, which bounds the time on large tables.
_BATCH = 1000
# Past this many, each synthetic row stands for several.
_MOST_SYNTHETIC = 100_000


def rebalanced(problem: Problem) -> Problem:
    """The problem with `spec.ratio` rows of the common class to each rare one. Resampling never widens the gap."""
    spec, rows = problem.spec, problem.rows
    if spec.link_name != "logit":
        raise InputError("Rebalancing can be undone only with the logit link. Leave out one of the two.")
    before = rows.class_weights(2)
    rare_class = int(before[1] <= before[0])
    rare, growth = rows.y == rare_class, before.max() / before.min() / spec.ratio
    rng = np.random.default_rng(0)
    if spec.rebalance == "weights":
        rows = rows.reweighted(np.where(rare, growth, 1.0))
    elif growth <= 1:
        return problem
    elif spec.rebalance == "undersample":
        rows = _undersampled(rows, rare, 1 / growth, rng)
    elif spec.rebalance == "oversample":
        counts = rows.counts * rare
        copies = rng.multinomial(round(counts.sum() * (growth - 1)), counts[rare] / counts.sum())
        counts[rare] = 1 + copies / np.maximum(counts[rare], 1)
        rows = rows.reweighted(np.where(rare, counts, 1.0))
    else:
        rows = rows.followed_by(smote(rows.take(np.flatnonzero(rare & (rows.weights > 0))), growth - 1, rng))

    if "priors" in spec.traits.options:
        priors = spec.priors or dict(zip(problem.response.classes, before.tolist(), strict=True))
        return replace(problem, source=rows, spec=spec.changed(priors=priors))
    # The offset absorbs the change in the odds, which leaves the coefficients at the real prevalence.
    after = rows.class_weights(2)
    shift = np.full(rows.size, np.log(after[1] / after[0] * before[0] / before[1]))
    return replace(problem, source=replace(rows, offset=shift if rows.offset is None else rows.offset + shift))


def at_real_prevalence(found: Estimate, problem: Problem) -> Estimate:
    """An estimate from rebalanced rows, put back on the real ones with its intercept refitted to them.

    The offset is right only on average, and only if the model is: alone it can leave twice the real prevalence.
    """
    found = replace(found, columns=replace(found.columns, design=found.design.on(problem.source)))
    if "priors" in problem.spec.traits.options or not problem.encoding.intercept:
        return found
    rows, eta = problem.rows, found.design.each(lambda block: block.predictor(found.beta))
    positives = rows.weights @ rows.y
    furthest = np.abs(eta).max() + 40
    shift = brentq(lambda shift: rows.weights @ logistic(eta + shift) - positives, -furthest, furthest, xtol=1e-9)
    intercept = np.eye(1, len(found.beta))[0]
    return replace(found, beta=found.beta + shift * intercept / found.centred(intercept)[0, 0])


def _undersampled(rows: Rows, rare: Array, share: float, rng: np.random.Generator) -> Rows:
    counts = rows.counts
    ends = np.cumsum(counts * ~rare)
    drawn = rng.choice(int(ends[-1]), max(round(ends[-1] * share), 1), replace=False)
    kept = np.where(rare, counts, np.bincount(np.searchsorted(ends, drawn, "right"), minlength=rows.size))
    index = np.flatnonzero(kept)
    return rows.take(index).reweighted(kept[index] / counts[index])


def smote(rare: Rows, multiple: float, rng: np.random.Generator) -> Rows:
    """Synthetic rows between near neighbours, `multiple` times the weight of `rare` in all (Chawla et al. 2002).

    Only amounts are blended. Labels, yes/no numbers and gaps come whole from the nearer parent, so every synthetic row
    has a combination of levels that really occurs.
    """
    amounts = {name: x for name, x in rare.numbers.items() if name not in rare.codes and len(np.unique(x)) > 2}
    labels = [*rare.codes.values(), *(x for name, x in rare.numbers.items() if name not in amounts)]
    neighbours = _neighbours(list(amounts.values()), labels, rare.size, rng)
    count = int(np.clip(round(rare.counts.sum() * multiple), 1, _MOST_SYNTHETIC))
    first = rng.choice(rare.size, count, p=rare.weights / rare.weights.sum())
    second = neighbours[first, rng.integers(neighbours.shape[1], size=count)]
    way = rng.random(count)
    nearer = rare.take(np.where(way < 0.5, first, second))
    blends = {name: x[first] + way * (x[second] - x[first]) for name, x in amounts.items()}
    return replace(
        nearer,
        numbers={**nearer.numbers, **{n: np.where(np.isnan(x), nearer.numbers[n], x) for n, x in blends.items()}},
        weights=np.full(count, rare.weights.sum() * multiple / count),
        frequency=None if rare.frequency is None else np.ones(count),
    )


def _neighbours(amounts: list[Array], labels: list[Array], size: int, rng: np.random.Generator) -> Array:
    """Each row's nearest others. Amounts are standardised, and a different label counts as one standard deviation."""
    standard = np.zeros((size, len(amounts)))
    for column, x in enumerate(amounts):
        standard[:, column] = np.nan_to_num((x - np.nanmean(x)) / np.nanstd(x))
    neighbours = np.empty((size, int(np.clip(size - 1, 1, _NEIGHBOURS))), np.intp)

    def search(batch: Array) -> None:
        points = standard[batch]
        # Squared distances, less a constant in each row.
        distance = np.square(points).sum(axis=1) - 2 * points @ points.T
        for codes in labels:
            distance += codes[batch, None] != codes[batch]
        np.fill_diagonal(distance, np.inf)
        neighbours[batch] = batch[np.argpartition(distance, neighbours.shape[1] - 1)[:, : neighbours.shape[1]]]

    sum_over(search, np.array_split(rng.permutation(size), -(-size // _BATCH)))
    return neighbours
