"""The Model record, and its file."""

import json
from os import PathLike
from pathlib import Path
from typing import Literal, Self, TypeAlias

import pandas as pd
from pydantic import ValidationError, model_validator

from linearlab.design.response import Response
from linearlab.files import replacing
from linearlab.findings import Finding, InputError
from linearlab.model import prediction
from linearlab.model.decision import Decision
from linearlab.model.equation import Equation
from linearlab.model.new_rows import needed_columns
from linearlab.model.training import Training
from linearlab.spec import Record, Spec
from linearlab.tables import Kind, Preparation, Table, as_table

FORMAT = 1
COLUMNS = ["estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]

Data: TypeAlias = Table | pd.DataFrame | str | PathLike[str]


class Coefficient(Record):
    term: str
    estimate: float
    std_error: float
    statistic: float
    p_value: float
    conf_low: float
    conf_high: float


class Model(Record):
    """All that scoring and reporting need, and no data rows."""

    linearlab_format: Literal[1]
    spec: Spec
    response: Response
    terms: tuple[Coefficient, ...]
    statistics: dict[str, int | float]
    findings: tuple[Finding, ...] = ()
    decision: Decision | None = None
    preparation: Preparation
    equation: Equation
    training: Training

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        encoding, coefficients = self.equation.encoding, self.equation.coefficients
        if len(coefficients) != max(len(self.response.classes) - 1, 1) or len(self.terms) != coefficients.size:
            raise ValueError("the coefficients do not match the response and its terms")
        if len(self.response.classes) == 1 or "n" not in self.statistics:
            raise ValueError("the response or the statistics are incomplete")
        shares = {name: len(shares) for name, shares in self.training.levels.items()}
        if (
            self.training.column_means.shape != self.equation.centre.shape
            or self.training.numbers.keys() != set(encoding.numbers)
            or any(len(s.shares) != len(s.edges) + 1 for s in self.training.numbers.values())
            or shares != {name: len(factor.levels) for name, factor in encoding.factors.items()}
        ):
            raise ValueError("the summary of the training data does not match the terms")
        return self

    @property
    def coefficients(self) -> pd.DataFrame:
        """One row for each term, on the link scale."""
        return pd.DataFrame([dict(row) for row in self.terms]).set_index("term")

    @property
    def columns(self) -> dict[str, Kind]:
        """The columns that `predict` needs, and what each holds."""
        return needed_columns(self.spec, self.equation.encoding)

    def predict(self, data: Data, intervals: bool = False) -> pd.DataFrame:
        """A row for each row of `data`, in order. One that cannot be scored is empty, with a note that says why.

        `intervals` adds conf_low and conf_high for the mean and, for linear models, pred_low and pred_high.
        """
        return _indexed_like(data, prediction.predict(self, prediction.read(self, _frame(data)), intervals))

    def contributions(self, data: Data) -> pd.DataFrame:
        """How far each term moves each row's linear predictor from the average; with many classes, the likeliest's."""
        return _indexed_like(data, prediction.contributions(self, prediction.read(self, _frame(data))))

    def __repr__(self) -> str:
        from linearlab.model.display import as_text

        return as_text(self)

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from linearlab.model.display import as_html

        return as_html(self)

    def to_json(self) -> str:
        return self.model_dump_json(indent=1)

    def save(self, path: str | PathLike[str]) -> None:
        with replacing(path) as draft:
            draft.write_text(self.to_json(), encoding="utf-8")


def _frame(data: Data) -> pd.DataFrame:
    """A DataFrame's columns are converted only if the model reads them."""
    return data if isinstance(data, pd.DataFrame) else as_table(data).frame


def _indexed_like(data: Data, result: pd.DataFrame) -> pd.DataFrame:
    return result.set_axis(data.index) if isinstance(data, pd.DataFrame) else result


def load_model(source: str | PathLike[str] | bytes) -> Model:
    """Open a saved model, from its path or its bytes. The file is validated, and nothing in it is run."""
    if not isinstance(source, str | PathLike | bytes):
        raise InputError(f"A model cannot be loaded from this {type(source).__name__}. Give its file's path or bytes.")
    try:
        content = json.loads(source if isinstance(source, bytes) else Path(source).read_bytes())
    except OSError as error:
        raise InputError(
            f"The model file '{error.filename}' cannot be opened: {error.strerror}. Check the path."
        ) from None
    except (ValueError, RecursionError):
        content = None
    version = content.get("linearlab_format") if isinstance(content, dict) else None
    if not isinstance(version, int):
        raise InputError("This is not a Linear Lab model, or it is cut short. Choose a file that Linear Lab saved.")
    if version > FORMAT:
        raise InputError(f"This model has format {version}, from a newer Linear Lab. Upgrade Linear Lab to open it.")
    try:
        return Model.model_validate(content)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its top level"
        reason = first["msg"].removeprefix("Value error, ").rstrip(".")
        raise InputError(
            f"The model file is damaged at {where}: {reason}. Restore it or fit the model again."
        ) from None
