"""The request for a model, with no data. The form, the formula box, the command line and `fit` all build one."""

from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from linearlab.findings import InputError, quoted, unknown
from linearlab.options import Covariance, Link, Method, ModelName, Rebalance, Scaling, Solver

Label = bool | int | float | str

BINOMIAL_MODELS = ("logistic", "binomial", "quasibinomial")
CLASS_MODELS = ("multinomial", "lda")
ROLES = ("weights", "frequency", "trials", "exposure", "offset", "cluster")

_PROBABILITY_LINKS: tuple[Link, ...] = ("logit", "probit", "cloglog", "log", "identity")
_POSITIVE_LINKS: tuple[Link, ...] = ("log", "identity", "inverse", "sqrt")
# The first link of each model is its default.
LINKS: dict[str, tuple[Link, ...]] = {
    **dict.fromkeys(get_args(ModelName), _POSITIVE_LINKS),
    **dict.fromkeys(BINOMIAL_MODELS, _PROBABILITY_LINKS),
    **dict.fromkeys(("linear", "gaussian"), ("identity", "log", "inverse", "sqrt")),
    **dict.fromkeys(CLASS_MODELS, ("logit",)),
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
        raise InputError(f"The option {name} cannot be {given!r}. {error['msg'].replace('Input', 'It')}.")

    def changed(self, **options: Any) -> Self:
        return self.of(**(dict(self) | options))


class SpecFields(Options):
    """The fields of a Spec, each valid alone. Together they may conflict, as in a form that is half filled in."""

    formula: str
    model: ModelName = "linear"
    link: Link | None = None
    power: float | None = Field(None, gt=1, lt=2)
    method: Method | None = None
    penalty: float | None = Field(None, gt=0, allow_inf_nan=False)

    weights: str | None = None
    frequency: str | None = None
    trials: str | None = None
    exposure: str | None = None
    offset: str | None = None
    cluster: str | None = None

    cov: Covariance | None = None
    confidence: float = Field(0.95, ge=0.5, lt=1)
    positive: Label | None = None
    reference: dict[str, Label] = {}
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
    def link_name(self) -> Link:
        return self.link or LINKS[self.model][0]

    @property
    def roles(self) -> dict[str, str]:
        """Role -> column, for the roles in use."""
        return {role: column for role in ROLES if (column := getattr(self, role)) is not None}

    @property
    def is_least_squares(self) -> bool:
        return self.model in ("linear", "gaussian") and self.link_name == "identity"

    @property
    def is_penalised(self) -> bool:
        return self.method in ("ridge", "lasso")

    @field_validator("positive", "reference", mode="before")
    @classmethod
    def _plain_labels(cls, value: Any) -> Any:
        """NumPy scalars become Python's, so that True does not turn into 1.0."""
        if isinstance(value, dict):
            return {column: cls._plain_labels(label) for column, label in value.items()}
        return value.item() if hasattr(value, "item") else value


class Spec(SpecFields):
    """What to fit."""

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        model, binomial = self.model, self.model in BINOMIAL_MODELS
        robust = self.cov or self.cluster
        conflicts = [
            (self.link_name not in LINKS[model], f"The {model} model takes the link {quoted(LINKS[model])} only."),
            (model == "tweedie" and not self.power, "Tweedie needs a power between 1 and 2. Try power=1.5."),
            (model != "tweedie" and self.power, "A power applies to the tweedie model only. Leave it out."),
            (
                self.trials and not binomial,
                f"Trials ('{self.trials}') apply to binomial models only. Choose one, or leave out the trials.",
            ),
            (self.priors and model != "lda", "Priors apply to LDA only. Leave them out."),
            (self.penalty and not self.is_penalised, "A penalty needs the method 'ridge' or 'lasso'."),
            (
                self.exposure and self.link_name not in ("log", "cloglog"),
                f"Exposure ('{self.exposure}') multiplies the mean, so it needs a log link. Use one, or leave out the "
                "exposure.",
            ),
            (
                self.method == "firth" and (model not in ("logistic", "binomial") or self.link_name != "logit"),
                "Firth's method applies to logistic regression with the logit link only.",
            ),
            (
                self.method == "lad" and not self.is_least_squares,
                "Least absolute deviations apply to the linear model only. Use model='linear'.",
            ),
            (
                robust and (self.is_penalised or self.method == "lad" or self.rebalance),
                "Robust and clustered errors do not apply to ridge, lasso, least absolute deviations "
                "or a rebalanced fit. Leave out one of the two.",
            ),
            (
                self.cluster and self.cov in ("HC2", "HC3"),
                f"Clustered errors come as HC0 or HC1 only, not {self.cov}. Choose one of those, or leave out "
                "the clusters.",
            ),
            (model in CLASS_MODELS and self.offset, f"The {model} model takes no offset. Leave it out."),
            (
                model == "lda" and (robust or self.method or self.solver),
                "LDA has its own solver and no standard errors. Leave out method, solver, cov and cluster.",
            ),
            (
                self.rebalance and (self.trials or self.link_name != "logit" or model == "multinomial"),
                "Rebalancing needs a logistic (logit) or LDA model with one two-class label a row.",
            ),
            (
                self.solver and self.method in ("firth", "ridge", "lasso"),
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
