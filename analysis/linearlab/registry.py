"""The models by name, and what each says of itself. This imports nothing heavy, so that `--help` is quick."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Literal

from linearlab.options import PENALTIES, Link

# Name -> the file in `models` that defines it, under that name in capitals. Forms and help list them in this order.
MODELS = {
    "linear": "gaussian",
    "logistic": "binomial",
    "multinomial": "multinomial",
    "lda": "lda",
    "gaussian": "gaussian",
    "binomial": "binomial",
    "quasibinomial": "binomial",
    "negative_binomial": "negative_binomial",
    "poisson": "poisson",
    "quasipoisson": "poisson",
    "gamma": "gamma",
    "inverse_gaussian": "inverse_gaussian",
    "tweedie": "tweedie",
}

Support = Literal["real", "nonnegative", "positive", "unit"]
USUAL_OPTIONS = frozenset({"offset", "cov", "cluster", "solver"})


@dataclass(frozen=True, kw_only=True, eq=False)
class Traits:
    """What a request and a form need to know of a model. `models.ModelKind` adds how it is fitted."""

    name: str
    # As it stands before "regression", and the whole title under the first link if that is another.
    adjective: str
    usual_title: str = ""
    page: Literal["regression", "logistic", "glm", "lda"] = "glm"
    # The first is the default.
    links: tuple[Link, ...]
    # An "event" is one of two classes, a share, or successes out of trials.
    response: Literal["amount", "event", "classes"] = "amount"
    support: Support
    # Which it takes of offset, cov, cluster, solver, trials, rebalance, power and priors.
    options: frozenset[str] = USUAL_OPTIONS
    # The methods that need the first link, and those that do not.
    first_link_methods: tuple[str, ...] = ()
    any_link_methods: tuple[str, ...] = PENALTIES
    # The options and methods that Dask refuses.
    needs_memory: frozenset[str] = frozenset({"solver", "rebalance", *PENALTIES, "lad"})
    # The model that takes over for "two" or "many" classes.
    gives_way_to: Mapping[str, str] = field(default_factory=dict)
    # Whether a fraction is a share even with no weights; whether it is meant for whole counts.
    reads_shares: bool = False
    is_for_counts: bool = False
    # Whether its response is a count or a total, which grows with exposure.
    accumulates: bool = False
    needs_predictor: bool = False

    @property
    def label(self) -> str:
        return self.adjective[0].upper() + self.adjective[1:]

    @property
    def menu_name(self) -> str:
        """An abbreviation, or else the title."""
        return self.adjective if self.adjective.isupper() else (self.usual_title or self.adjective).capitalize()

    @property
    def takes_threshold(self) -> bool:
        """Whether Imbalance offers it. The GLM page's binomial is the logistic model under another name."""
        return "rebalance" in self.options and self.page != "glm"

    @property
    def has_least_squares(self) -> bool:
        return "lad" in self.first_link_methods

    def methods(self, link: str | None) -> tuple[str, ...]:
        return (*self.first_link_methods * (link in (None, self.links[0])), *self.any_link_methods)


def traits_of(name: str) -> Traits:
    """A model's file is loaded on first use, as it needs the solvers, which in turn need a Spec."""
    return getattr(import_module(f"linearlab.models.{MODELS[name]}"), name.upper())


def every_model() -> list[Traits]:
    return [traits_of(name) for name in MODELS]
