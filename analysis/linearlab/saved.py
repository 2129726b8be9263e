"""The Model that users hold: it predicts, prints itself, and is saved and loaded as JSON."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from linearlab.files import replacing
from linearlab.findings import InputError
from linearlab.model import prediction
from linearlab.model.new_data import Data, NewData
from linearlab.model.new_rows import NewRows
from linearlab.model.record import FORMAT, ModelRecord
from linearlab.presentation.display import as_html, as_text


class Model(ModelRecord):
    """A fitted model, with no data rows."""

    def predict(self, data: Data, intervals: bool = False, **options: Any) -> pd.DataFrame:
        """A row for each row of `data`, in order. One that cannot be scored is empty, with a note that says why.

        `intervals` adds conf_low and conf_high for the mean and, for linear models, pred_low and pred_high.
        The options say how a file is laid out.
        """
        return _indexed_like(data, prediction.predict(self, self._read(data, **options), intervals))

    def contributions(self, data: Data) -> pd.DataFrame:
        """How far each term moves each row's linear predictor from the average; with many classes, the likeliest's."""
        return _indexed_like(data, prediction.contributions(self, self._read(data)))

    def _read(self, data: Data, **options: Any) -> NewRows:
        new = NewData.of(data, self.preparation, **options)
        return prediction.read(new.reader(self), new.cells)

    def __repr__(self) -> str:
        return as_text(self)

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return as_html(self)

    def to_json(self) -> str:
        return self.model_dump_json(indent=1)

    def save(self, path: str | PathLike[str]) -> None:
        with replacing(path) as draft:
            draft.write_text(self.to_json(), encoding="utf-8")


def _indexed_like(data: Data, result: pd.DataFrame) -> pd.DataFrame:
    return result.set_axis(data.index) if isinstance(data, pd.DataFrame) else result


def _migrated(content: dict[str, Any]) -> dict[str, Any]:
    """From format 2, the equation names its model. All other new fields are optional."""
    spec, equation = content.get("spec"), content.get("equation")
    if content["linearlab_format"] == 1 and isinstance(spec, dict) and isinstance(equation, dict):
        content = content | {"equation": equation | {"model": spec.get("model", "linear")}}
    return content | {"linearlab_format": FORMAT}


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
        return Model.model_validate(_migrated(content) if version >= 1 else content)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its top level"
        reason = first["msg"].removeprefix("Value error, ").rstrip(".")
        raise InputError(
            f"The model file is damaged at {where}: {reason}. Restore it or fit the model again."
        ) from None
