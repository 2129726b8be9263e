"""The request for a model, with no data. The form, the formula box, the command line and `fit` all build one."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from linearlab.findings import InputError, quoted, unknown
from linearlab.options import PENALTIES, Covariance, Link, Method, Rebalance, Scaling, Solver
from linearlab.registry import MODELS, Traits, every_model, traits_of

Label = bool | int | float | str

ROLES = ("weights", "frequency", "trials", "exposure", "offset", "cluster")
# The options that only some models take, and what each is called.
_LIMITED_OPTIONS = {
    "power": "a power",
    "priors": "priors",
    "trials": "trials",
    "offset": "an offset",
    "cov": "robust errors",
    "cluster": "clusters",
    "solver": "a solver",
    "rebalance": "rebalancing",
}


class Record(BaseModel):
    """A frozen, validated record that can be written as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="strings")


class Options(Record):
    """A record that users fill in."""

    @classmethod
    def of(cls, *first: Any, **options: Any) -> Self:
        """Like the constructor, but None means the default, and a bad option is explained in plain words."""
        options |= zip(cls.model_fields, first, strict=False)
        for name in options.keys() - cls.model_fields.keys():
            raise unknown("option", name, cls.model_fields)
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as invalid:
            error = invalid.errors()[0]
        if not error["loc"]:
            raise InputError(str(error["ctx"]["error"]))
        name, given = str(error["loc"][0]), error["input"]
        if error["type"] == "missing":
            raise InputError(f"The {name} is missing. Give one.")
        if name in ROLES:
            raise InputError(f"The option {name} takes one column's name, as text. Put the values in the table.")
        advice = error["msg"].removeprefix("Value error, ").replace("Input", "It")
        raise InputError(f"The option {name} cannot be {given!r}. {advice}.")

    def changed(self, **options: Any) -> Self:
        return self.of(**(dict(self) | options))


class SpecFields(Options):
    """The fields of a Spec, each valid alone. Together they may conflict, as in a form that is half filled in."""

    formula: str
    model: str = "linear"
    link: Link | None = None
    power: float | None = Field(None, gt=1, lt=2)
    method: Method | None = None
    penalty: float | None = Field(None, gt=0, allow_inf_nan=False)
    mix: float | None = Field(None, ge=0, le=1)

    weights: str | None = Field(None, min_length=1)
    frequency: str | None = Field(None, min_length=1)
    trials: str | None = Field(None, min_length=1)
    exposure: str | None = Field(None, min_length=1)
    offset: str | None = Field(None, min_length=1)
    cluster: str | None = Field(None, min_length=1)

    cov: Covariance | None = None
    confidence: float = Field(0.95, ge=0.5, lt=1)
    positive: Label | None = None
    reference: dict[str, Label] = {}
    # For the factors that `reference` does not name: the level with the most weight and exposure, not the first.
    largest_reference: bool = False
    # The predictor that leads the sentences and the forest plot. It changes no estimate.
    interest: str | None = Field(None, min_length=1)
    priors: dict[Label, float] | Literal["equal"] | None = None
    missing: Literal["drop", "fill"] = "drop"

    rebalance: Rebalance | None = None
    ratio: float = Field(1.0, gt=0, allow_inf_nan=False)

    solver: Solver | None = None
    rate: float | None = Field(None, gt=0, allow_inf_nan=False)
    start: tuple[float, ...] | None = None
    iterations: int | None = Field(None, gt=0, le=5_000_000)
    scaling: Scaling | None = None

    def __hash__(self) -> int:
        return hash(self.model_dump_json())

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments of `fit` that differ from their defaults."""
        return {"model": self.model} | self.model_dump(exclude_defaults=True, exclude={"formula"})

    @property
    def traits(self) -> Traits:
        return traits_of(self.model)

    @property
    def link_name(self) -> Link:
        return self.link or self.traits.links[0]

    @property
    def roles(self) -> dict[str, str]:
        """Role -> column, for the roles in use."""
        return {role: column for role in ROLES if (column := getattr(self, role)) is not None}

    @property
    def is_least_squares(self) -> bool:
        return self.traits.has_least_squares and self.link_name == "identity"

    @property
    def is_penalised(self) -> bool:
        return self.method in PENALTIES

    @property
    def lasso_share(self) -> float:
        """glmnet's alpha: 0 for ridge, and 1 for the lasso."""
        return {"ridge": 0.0, "lasso": 1.0}.get(str(self.method), 0.5 if self.mix is None else self.mix)

    @model_validator(mode="before")
    @classmethod
    def _largest(cls, fields: Any) -> Any:
        is_asked = (
            isinstance(fields, dict) and isinstance(fields.get("reference"), str) and fields["reference"] == "largest"
        )
        return fields | {"reference": {}, "largest_reference": True} if is_asked else fields

    @field_validator("model")
    @classmethod
    def _registered(cls, name: str) -> str:
        if name not in MODELS:
            raise ValueError(f"It should be one of {quoted(MODELS, len(MODELS))}")
        return name

    @field_validator("positive", "reference", mode="before")
    @classmethod
    def _plain_labels(cls, value: Any) -> Any:
        """NumPy scalars become Python's, so that True does not turn into 1.0."""
        if isinstance(value, dict):
            return {column: cls._plain_labels(label) for column, label in value.items()}
        return value.item() if hasattr(value, "item") else value


class Spec(SpecFields):
    """What to fit."""

    def is_same_model(self, other: "Spec") -> bool:
        return dict(self) | {"interest": None} == dict(other) | {"interest": None}

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        model, traits, robust = self.model, self.traits, self.cov or self.cluster
        if self.link_name not in traits.links:
            raise ValueError(f"The {model} model takes the link {quoted(traits.links)} only.")
        for option, noun in _LIMITED_OPTIONS.items():
            if getattr(self, option) and option not in traits.options:
                takers = quoted((other.name for other in every_model() if option in other.options), 3)
                raise ValueError(f"The {model} model does not take {noun}. Leave that out, or use {takers}.")
        if self.method and self.method not in traits.methods(self.link):
            takers = quoted(other.name for other in every_model() if self.method in other.methods(None))
            raise ValueError(
                f"The method '{self.method}' does not suit the {model} model with the {self.link_name} link. "
                f"Leave it out, or use {takers} with the usual link."
            )
        conflicts = [
            ("power" in traits.options and not self.power, f"{traits.label} needs a power between 1 and 2. Try 1.5."),
            (self.penalty and not self.is_penalised, f"A penalty needs one of the methods {quoted(PENALTIES)}."),
            (self.mix is not None and self.method != "elastic_net", "A mix needs the method 'elastic_net'."),
            (
                self.exposure and self.link_name not in ("log", "cloglog"),
                f"Exposure ('{self.exposure}') multiplies the mean, so it needs a log link. Use one, or leave out the "
                "exposure.",
            ),
            (
                robust and (self.is_penalised or self.method == "lad" or self.rebalance),
                "Robust and clustered errors do not apply to a penalty, least absolute deviations "
                "or a rebalanced fit. Leave out one of the two.",
            ),
            (
                self.cluster and self.cov in ("HC2", "HC3"),
                f"Clustered errors come as HC0 or HC1 only, not {self.cov}. Choose one of those, or leave out "
                "the clusters.",
            ),
            (
                self.rebalance and (self.trials or self.link_name != "logit"),
                "Rebalancing needs a logistic (logit) or LDA model with one two-class label a row.",
            ),
            (
                self.solver and self.method in ("firth", *PENALTIES),
                f"The method '{self.method}' has its own solver. Leave out solver.",
            ),
            (
                not self.solver and (self.rate or self.start or self.iterations or self.scaling),
                "Rate, start, iterations and scaling belong to a descent solver. Choose one, such as solver='gd'.",
            ),
        ]
        for conflict, message in conflicts:
            if conflict:
                raise ValueError(message)
        return self
