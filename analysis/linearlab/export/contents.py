"""Which tables a report has, and what they need to know."""

from linearlab.options import Adjustment
from linearlab.spec import Options, Spec


class Contents(Options):
    """With no `tables`, it has the usual ones that apply, and those that another field asks for."""

    tables: tuple[str, ...] | None = None
    # Table 1's groups, its columns if not the model's, and whether the groups are tested.
    by: str | None = None
    described: tuple[str, ...] | None = None
    group_tests: bool = False
    # The factors that get adjusted means.
    means: tuple[str, ...] = ()
    adjust: Adjustment = "tukey"
    subgroups: tuple[str, ...] = ()
    # The models to set side by side, each fitted to the same table.
    models: tuple[Spec, ...] = ()

    @property
    def options(self) -> dict[str, object]:
        """The keyword arguments that differ from their defaults, as plain values."""
        found = self.model_dump(exclude_defaults=True, exclude={"models"})
        found = {name: list(value) if isinstance(value, tuple) else value for name, value in found.items()}
        return found | ({"models": [{"formula": m.formula} | m.options for m in self.models]} if self.models else {})
