"""From design rows to predicted means."""

from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, FiniteFloat, PlainSerializer, PlainValidator, model_validator
from scipy import special

from linearlab.design.encoding import Encoding
from linearlab.design.layout import Layout
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array
from linearlab.models import kind_of_model
from linearlab.options import Link
from linearlab.registry import MODELS
from linearlab.spec import Record

# Rows outside what the training data determines show above this, along a direction scaled to the data.
_UNDETERMINED = 1e-6
# A figure has no robust error if more than this share of its classical one is beyond the residuals' sight.
BLIND_SHARE = 0.1


def _finite_array(value: Any) -> Array:
    try:
        array = np.asarray(value, dtype=float)
    except TypeError:
        raise ValueError("it must hold numbers only") from None
    if not np.isfinite(array).all():
        raise ValueError("it must hold finite numbers only")
    return array


Numbers = Annotated[Array, PlainValidator(_finite_array), PlainSerializer(np.ndarray.tolist)]


class Equation(Record):
    """mean = smearing * inverse_link((columns - centre) @ coefficients + offset).

    `coefficients` has one row, or one for each class after the first. The covariance of those rows, laid end to end,
    is `covariance_factor` times its transpose. The training data says nothing along the rows of `undetermined`, and
    nothing of the robust error along the columns of `blind_factor`, which is on the scale of the classical one.
    """

    model: str
    encoding: Encoding
    link: Link
    centre: Numbers
    coefficients: Numbers
    covariance_factor: Numbers | None = None
    undetermined: Numbers | None = None
    blind_factor: Numbers | None = None
    # Degrees of freedom for t intervals; none for normal ones.
    df: float | None = Field(None, gt=0)
    residual_variance: FiniteFloat | None = Field(None, ge=0)
    smearing: FiniteFloat = Field(1.0, gt=0)

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        width, factor, undetermined = self.encoding.width(), self.covariance_factor, self.undetermined
        if (
            self.centre.shape != (width,)
            or any(v.size and str(v) not in self.encoding.knots for term in self.encoding.terms for v in term.variables)
            or self.coefficients.shape[1:] != (width,)
            or self.model not in MODELS
            or any(f is not None and f.shape[:-1] != (self.coefficients.size,) for f in (factor, self.blind_factor))
            or (undetermined is not None and undetermined.shape[1:] != (width,))
        ):
            raise ValueError("the coefficients do not match the terms")
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Equation) and self.model_dump() == other.model_dump()

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self.encoding, self.centre)

    @property
    def is_multiclass(self) -> bool:
        return len(self.coefficients) > 1

    def mean(self, eta: Array) -> Array:
        """Equations x rows -> outcomes x rows: the one mean, or every class's probability."""
        with np.errstate(all="ignore"):
            mean = kind_of_model(self.model).mean(self.link, eta)
            return mean if self.smearing == 1 else self.smearing * mean

    def slopes(self, eta: Array) -> Array:
        """The slope of each outcome in each linear predictor: outcomes x equations x rows."""
        with np.errstate(all="ignore"):
            return self.smearing * kind_of_model(self.model).slopes(self.link, eta)

    def variances(self, block: Block) -> Array:
        """The variance of each row's linear predictor, for a model with one equation; NaN where it has none."""
        if self.covariance_factor is None:
            return np.full(block.rows.size, np.nan)
        if block.coded:
            variances = block.quadratic(self._covariance)
        else:
            spread = block.times(self.covariance_factor.T)  # Keeps its digits when the columns are nearly collinear.
            variances = np.einsum("ij,ij->j", spread, spread)
        if self._blind is None:
            return variances
        unseen = block.quadratic(self._blind)
        return np.where(unseen > BLIND_SHARE**2 * (unseen + variances), np.nan, variances)

    @cached_property
    def _blind(self) -> Array | None:
        return None if self.blind_factor is None else self.blind_factor @ self.blind_factor.T

    @cached_property
    def _covariance(self) -> Array:
        assert self.covariance_factor is not None
        return self.covariance_factor @ self.covariance_factor.T

    def is_undetermined(self, block: Block) -> Array:
        assert self.undetermined is not None
        return np.abs(block.times(self.undetermined)).max(axis=0) > _UNDETERMINED

    def critical(self, confidence: float) -> float:
        """How many standard errors an interval reaches to each side."""
        share = (1 + confidence) / 2
        return float(special.ndtri(share) if self.df is None else special.stdtrit(self.df, share))
