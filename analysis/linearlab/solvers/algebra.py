"""Small symmetric systems, scaled so that the units of the columns do not matter."""

import numpy as np
from scipy.linalg import lapack, solve_triangular

from linearlab.kernel.rows import Array


def inverse_root(matrix: Array) -> Array:
    """The upper triangular L with L L' the inverse of `matrix`, nudged towards the diagonal if it is singular."""
    scale = unit_scale(matrix)
    scaled = matrix * scale * scale[:, None]
    for nudge in (0.0, 1e-12, 1e-8, 1e-4, 1.0):
        upper, failed = lapack.dpotrf(scaled + nudge * np.eye(len(scale)) if nudge else scaled)
        if not failed:
            return lapack.dtrtri(upper)[0] * scale[:, None]
    return np.diag(scale)


def unit_scale(gram: Array) -> Array:
    """What to multiply each column by for a length of 1."""
    diagonal = gram.diagonal()
    return 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1.0))


def is_well_conditioned(gram: Array) -> bool:
    """Whether no column's variance inflation passes a million, so that solving keeps about ten digits."""
    scale = unit_scale(gram)
    upper, failed = lapack.dpotrf(gram * scale * scale[:, None])
    return not failed and bool(np.square(lapack.dtrtri(upper)[0]).sum(axis=1).max() < 1e6)


def dependencies(gram: Array, tolerance: float) -> tuple[Array, Array]:
    """The columns of which earlier ones leave less than a share `tolerance` unexplained.

    With each comes the mixture that gives this remainder: the column less its regression on the earlier sound ones.
    """
    scale, size = unit_scale(gram), len(gram)
    scaled = gram * scale * scale[:, None]
    lower, failed = lapack.dpotrf(scaled, lower=True)
    if not failed and lower.diagonal().min() ** 2 > tolerance:
        return np.empty(0, np.intp), np.empty((0, size))
    lower, sound = np.zeros((size, size)), np.zeros(size, bool)
    for j in range(size):
        column = scaled[j:, j] - lower[j:, :j] @ lower[j, :j]
        sound[j] = column[0] > tolerance
        if sound[j]:
            lower[j:, j] = column / np.sqrt(column[0])
    weak = np.flatnonzero(~sound)
    mixtures = np.eye(size)[weak]
    if sound.any():
        mixtures[:, sound] = -solve_triangular(lower[sound][:, sound].T, lower[weak][:, sound].T).T
    return weak, mixtures * scale / scale[weak, None]
