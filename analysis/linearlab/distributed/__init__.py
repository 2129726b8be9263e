"""Fits and scores data that outgrows the machine, on Dask. Importing this package does not import Dask.

partitions names the pieces of a Dask DataFrame, and folders those of many files; survey learns the levels and classes
in one pass; source hands the solvers their passes; tasks runs them.
"""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib.util import find_spec
from os import PathLike, path
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from linearlab.findings import InputError

if TYPE_CHECKING:
    from linearlab.fitting import Fit
    from linearlab.model.decision import Policy
    from linearlab.spec import Spec

Result = TypeVar("Result")


def is_partitioned(data: object) -> bool:
    """Whether this is a Dask DataFrame, a folder, or a pattern such as claims/*.csv."""
    if isinstance(data, str | PathLike):
        place = path.expanduser(data)  # noqa: PTH111 (these never raise)
        return path.isdir(place) or (not path.exists(place) and bool(re.search(r"[*?[]", place)))  # noqa: PTH110, PTH112
    return hasattr(type(data), "npartitions")


def cluster(address: str | None = None) -> AbstractContextManager[Any]:
    """A Dask client of the scheduler at `address`, or else of a new cluster that listens on this machine only."""
    _require_dask()
    from linearlab.distributed.clusters import connected

    return connected(address)


def fit_partitioned(data: Any, spec: "Spec", policy: "Policy | None" = None, **options: Any) -> "Fit":
    """Fit a Dask DataFrame, or files read with the options of `read_table`, on the Dask scheduler in use."""
    _require_dask()
    from linearlab.distributed.fitting import fitted

    return fitted(data, spec, policy, options)


def score_files(
    files: str | PathLike[str], output: str | PathLike[str], score_one: Callable[..., Result]
) -> dict[Path, Result]:
    """Run `score_one(input, output)` on each file. An `output` ending in .csv joins them; any other is a folder."""
    _require_dask()
    from linearlab.distributed.scoring import scored

    return scored(files, Path(output), score_one)


def _require_dask() -> None:
    if not all(map(find_spec, ("dask", "distributed", "tqdm"))):
        raise InputError(
            "Folders, patterns and clusters need Dask, which is not installed. "
            "Install the extra linearlab[dask]: in a clone of the repository, run pip install '.[dask]'"
        )
