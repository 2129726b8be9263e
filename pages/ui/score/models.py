"""The models that the Score page can use. A page's model is worked out from the Project, so it is never out of date."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial

from linearlab.findings import InputError
from linearlab.fitting import fit_spec
from linearlab.preparation import reread
from linearlab.saved import Model
from pages.ui.examples import PENGUINS
from pages.ui.form.state import fitted, form_of, resolved
from pages.ui.project.record import PAGE_NAMES, Marks, Project
from pages.ui.project.session import edit, project
from pages.ui.threshold_control import Steering
from pages.ui.workbench.bench import Bench, model_bench
from pages.ui.workbench.saved import Loaded, loaded_model
from pages.ui.workbench.settings import settings_of, units_of
from pages.ui.workbench.steered import Steered


@dataclass(frozen=True, eq=False)
class Chosen:
    """A model from a `page`, which on Imbalance has a `bench`; or one that was `loaded`; or else the example."""

    model: Model
    origin: str
    page: str | None = None
    bench: Bench | None = None
    loaded: Loaded | None = None
    # Holds the threshold of any model but that of Imbalance.
    steered: Steered | None = None

    @property
    def steering(self) -> Steering:
        holder = self.bench or self.steered
        assert holder is not None
        return holder.steering

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.model.to_json().encode()).hexdigest()


def offered_models() -> list[str]:
    """The visitor's choice first, then the page that they last changed, then those that they only looked at."""
    now = project()
    places = [now.scoring.choice, now.edited, *reversed(now.visited), now.scoring.model and "loaded"]
    offered = [place for place in dict.fromkeys(places) if isinstance(place, str)]
    is_off_show = bool(settings_of().source) and now.scoring.choice != "imbalance"
    return sorted(offered, key=lambda place: is_off_show and place == "imbalance")


def chosen_model(place: str | None) -> Chosen:
    if place is None:
        return _example()
    if place == "loaded" and (loaded := loaded_model()):
        return Chosen(loaded.steered.model, f"Loaded from {loaded.file.name}", loaded=loaded, steered=loaded.steered)
    try:
        return _fitted_on(place)
    except InputError as error:
        raise InputError(f"The model on {PAGE_NAMES[place]} cannot score yet. {error}") from None


def _fitted_on(page: str) -> Chosen:
    form = form_of(page)
    bench = model_bench(settings_of(), form) if page == "imbalance" else None
    fit = bench.decided if bench else fitted(form.table, resolved(form).spec)
    origin = f"From {PAGE_NAMES[page]}, fitted to {fit.statistics['n']:,.0f} rows of {form.table.name}"
    if bench and bench.settings.source:
        origin += ". Imbalance now shows other scores than this model's, and those cannot be applied to a new file"
    if bench or not fit.problem.response.is_binary:
        return Chosen(fit.model, origin, page, bench)
    name = f"{page}: {units_of(fit.problem.response)}"
    steered = Steered(fit.model, project().scoring.page_marks.get(name, Marks()), partial(_store_marks, name))
    return Chosen(steered.model, origin, page, steered=steered)


def _store_marks(name: str, step: str, change: Callable[[Marks], Marks]) -> None:
    def changed(now: Project) -> Project:
        marks = now.scoring.page_marks | {name: change(now.scoring.page_marks.get(name, Marks()))}
        return now.with_scoring(page_marks={key: found for key, found in marks.items() if found != Marks()})

    edit(f"{step} on Score", changed)


@cache
def _example() -> Chosen:
    earlier = reread(PENGUINS.table, filters={"year": {"high": 2008}})
    origin = "An example, fitted to the penguins of 2007 and 2008. The next model that you fit takes its place."
    return Chosen(fit_spec(earlier, PENGUINS.specs["regression"]).model, origin)
