"""The example tables in data/, and the model that each page opens with."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from linearlab.preparation import Table, read_table
from linearlab.reading.source import digest_of
from linearlab.spec import Spec

FOLDER = Path(__file__).parents[2] / "data"


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    file: str
    specs: dict[str, Spec]

    @property
    def path(self) -> Path:
        return FOLDER / self.file

    @cached_property
    def digest(self) -> str:
        return digest_of(self.path)

    @cached_property
    def table(self) -> Table:
        """Read once and shared by all visitors: it is public, and nothing changes a table in place."""
        return read_table(self.path)


_PENGUIN_SEX = Spec(formula="sex ~ body_mass_g + bill_depth_mm", model="logistic")
_VOTE = Spec(formula="vote ~ conservatism + age + education + income_band", model="logistic", positive="Dole")
_INTRUSION = Spec(
    formula="intrusion ~ failed_logins + log(megabytes_out) + ports_touched + reputation + protocol + off_hours",
    model="logistic",
)

PENGUINS = Example(
    "Penguins",
    "Body measurements of 333 Antarctic penguins of three species.",
    "penguins.csv",
    {
        "regression": Spec(formula="body_mass_g ~ flipper_length_mm + species + sex"),
        "logistic": _PENGUIN_SEX,
        "glm": Spec(formula="body_mass_g ~ flipper_length_mm + species + sex", model="gamma"),
        "lda": Spec(formula="species ~ bill_length_mm + bill_depth_mm + flipper_length_mm + body_mass_g", model="lda"),
        "imbalance": _PENGUIN_SEX,
    },
)
ELECTION = Example(
    "1996 US election",
    "The views, background and expected vote of 944 survey respondents.",
    "election.csv",
    {
        "regression": Spec(formula="conservatism ~ age + education + vote"),
        "logistic": _VOTE,
        "glm": _VOTE.changed(model="binomial", link="probit"),
        "lda": _VOTE.changed(model="lda"),
        "imbalance": _VOTE,
    },
)
WINE = Example(
    "Wine",
    "Thirteen chemical measurements of 178 Italian wines from three cultivars.",
    "wine.csv",
    {
        "regression": Spec(formula="alcohol ~ proline + colour_intensity"),
        "glm": Spec(formula="proline ~ alcohol + cultivar", model="gamma"),
        "lda": Spec(formula="cultivar ~ .", model="lda"),
    },
)
POLICIES = Example(
    "Motor policies (synthetic)",
    "8,000 policies with exposure, overdispersed claim counts and claim costs.",
    "motor_policies.csv",
    {
        "glm": Spec(
            formula="claims ~ driver_age + vehicle_power + area + no_claims_years",
            model="negative_binomial",
            exposure="exposure",
        )
    },
)
ALERTS = Example(
    "Network alerts (synthetic)",
    "20,000 alerts, each with a time and an amount at risk. About 0.5% are real intrusions.",
    "network_alerts.csv",
    {"logistic": _INTRUSION, "lda": _INTRUSION.changed(model="lda"), "imbalance": _INTRUSION},
)
COLLINEAR = Example(
    "Collinear classic (synthetic)",
    "One predictor is exactly twice the other, so infinitely many coefficients give the same line.",
    "collinear.csv",
    {"regression": Spec(formula="y ~ x1 + x2")},
)

EXAMPLES = (PENGUINS, ELECTION, WINE, POLICIES, ALERTS, COLLINEAR)
_DEFAULTS = {"logistic": ELECTION, "glm": POLICIES, "imbalance": ALERTS}


def default_example(page: str) -> Example:
    return _DEFAULTS.get(page, PENGUINS)


def example_named(file: str) -> Example | None:
    return next((example for example in EXAMPLES if example.file == file), None)
