"""One file for each family of models. `registry` lists them."""

from typing import cast

from linearlab.models.kind import ModelKind
from linearlab.registry import traits_of

__all__ = ["ModelKind", "kind_of_model"]


def kind_of_model(name: str) -> ModelKind:
    return cast(ModelKind, traits_of(name))
