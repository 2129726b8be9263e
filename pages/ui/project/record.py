"""The Project: all that a visitor has chosen, and no data or results. Its JSON is part of the project file."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, FiniteFloat, PositiveInt, StringConstraints, model_validator

from linearlab.model.decision import Policy
from linearlab.options import Adjustment, Period
from linearlab.preparation import Filter, Preparation
from linearlab.reading.preparation import NewLabel
from linearlab.spec import Label, Record, Spec, SpecFields
from pages.ui.examples import Example, default_example, example_named

FORMAT = 2
MOST_PINS = 6

PAGE_NAMES = {"regression": "Regression", "logistic": "Logistic", "glm": "GLM", "lda": "LDA", "imbalance": "Imbalance"}
Page = Annotated[str, StringConstraints(pattern=f"^({'|'.join(PAGE_NAMES)})$")]


class Part(Record):
    def changed(self, **fields: Any) -> Self:
        return type(self)(**(dict(self) | fields))


class File(Part):
    """A file's bytes are kept apart, under their SHA-256."""

    name: str
    digest: str = Field(pattern="^[0-9a-f]{64}$")
    is_example: bool = False

    @classmethod
    def of(cls, example: Example) -> Self:
        return cls(name=example.file, digest=example.digest, is_example=True)

    @property
    def example(self) -> Example | None:
        """A visitor's file of the same name is not one."""
        return example_named(self.name) if self.is_example else None


class Draft(SpecFields):
    """What one page's form holds, which may not make a valid Spec."""

    # "logistic" is a draft on Imbalance that follows the one on Logistic.
    origin: Literal["proposal", "logistic", "user"] = "user"
    # The last formula with a real response and no mistake of syntax.
    readable: str = ""
    # Why a proposal left columns out, until the formula is changed.
    left_out: dict[str, tuple[str, ...]] = {}
    # An exposure that was taken off for a family of amounts, to return with a family of counts.
    idle_exposure: str | None = None
    # The event when none is chosen. It is recorded, since other rows could make the other class the rarer.
    usual_event: Label | None = None


class Mark(Part):
    """A threshold, with the adjustments of the scale that it was set on and a digest of the scores."""

    threshold: FiniteFloat
    name: str = ""
    recalibrate: bool = False
    prevalence: float | None = Field(None, gt=0, lt=1)
    scores: str = ""


class Marks(Part):
    """With no threshold `by_hand`, the rule decides."""

    by_hand: Mark | None = None
    pins: tuple[Mark, ...] = Field((), max_length=8)


class OwnScore(Part):
    response: str
    positive: Label
    column: str
    # Column -> whether the event goes with higher (1) or lower (-1) scores, where the visitor has said.
    signs: dict[str, Literal[1, -1]] = {}


class Segmenting(Part):
    """With no `column`, the page takes the first that suits."""

    column: str | None = None
    period: Period | None = None


class Workbench(Part):
    """The Imbalance page. `policy` lacks the group, time, test and target, which are kept for each choice apart."""

    source: Literal["column", "saved"] | None = None
    own_score: OwnScore | None = None
    policy: Policy = Policy()
    rule: Literal["f_beta", "precision", "recall", "false_positive_rate", "alerts", "odds", "cost"] = "f_beta"
    targets: dict[str, FiniteFloat] = {}
    split: Literal["group", "time", "test"] | None = None
    splitters: dict[Literal["group", "time"], str] = {}
    test: File | None = None
    segmenting: Segmenting = Segmenting()
    # Columns of scores to compare, and what the compared thresholds have in common.
    rivals: tuple[str, ...] = ()
    match: Literal["alerts", "recall", "threshold"] = "alerts"
    compared_ratio: FiniteFloat = Field(1.0, gt=0)
    # By the units that they are in: the event, and for the visitor's own scores also the column and its sign.
    marks: dict[str, Marks] = {}


class Publishing(Part):
    """The tables of a paper. With no columns `described`, Table 1 has the usual ones."""

    by: str | None = None
    described: tuple[str, ...] | None = None
    frequency: str | None = None
    group_tests: bool = False
    adjust: Adjustment = "tukey"
    subgroups: tuple[str, ...] = ()
    # The tables that the visitor put into the report or took out of it; adjusted means are under "means of x".
    included: dict[str, bool] = {}


class Work(Part):
    """All that was chosen for one table."""

    file: File
    # The layout, types and missing codes. Filters and pooling stand apart, as they need no new reading.
    reading: Preparation = Preparation()
    filters: dict[str, Filter] = {}
    # The fewest rows that a label needs to stand alone, or the labels that a saved model pooled.
    pooled: dict[str, PositiveInt | tuple[str, ...]] = {}
    # The other steps, as in a Preparation.
    labels: dict[str, dict[str, NewLabel]] = {}
    derived: dict[str, str] = {}
    where: tuple[str, ...] = ()
    drop_rows: tuple[PositiveInt, ...] = ()
    display_names: dict[str, str] = {}
    units: dict[str, str] = {}
    drafts: dict[Page, Draft] = {}
    pins: tuple[Spec, ...] = Field((), max_length=MOST_PINS)
    workbench: Workbench = Workbench()
    publishing: Publishing = Publishing()

    @model_validator(mode="after")
    def _reading_has_no_filters(self) -> Self:
        if self.reading != self.reading.without_steps:
            raise ValueError("filters, pooling and other steps do not belong among the reading options")
        return self

    def reading_with(self, **options: Any) -> Self:
        """None puts an option back to its default."""
        return self.changed(reading=Preparation.of(**dict(self.reading) | options))

    def with_draft(self, page: str, draft: Draft) -> Self:
        return self.changed(drafts=self.drafts | {page: draft})

    def origin(self, page: Page) -> str:
        return self.drafts[page].origin if page in self.drafts else "proposal"

    @property
    def has_choices(self) -> bool:
        proposals = {page: draft for page, draft in self.drafts.items() if draft.origin == "proposal"}
        return self != Work(file=self.file, drafts=proposals)


class Scoring(Part):
    """The Score page. With no `choice` of model, it takes the one that the visitor last worked on."""

    choice: Page | Literal["loaded"] | None = None
    model: File | None = None
    marks: Marks = Marks()
    # The thresholds of the pages' two-class models, by page and event. Imbalance keeps its own.
    page_marks: dict[str, Marks] = {}
    segmenting: Segmenting = Segmenting()
    file: File | None = None
    reading: Preparation = Preparation()


class Project(Part):
    """`sheets` is the work on the open file, under "" if it has one table. `examples` is the work on other examples.

    Until a file is opened, each page shows the example that suits it.
    """

    sheets: dict[str, Work] = {}
    sheet: str = ""
    examples: dict[str, Work] = {}
    visited: tuple[Page, ...] = ()
    edited: Page | None = None
    scoring: Scoring = Scoring()

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.sheets and self.sheet not in self.sheets:
            raise ValueError("the open sheet is not among the sheets")
        if self.scoring.choice == "loaded" and not self.scoring.model:
            raise ValueError("the model to score with is missing")
        if any(name != work.file.name for name, work in self.examples.items()):
            raise ValueError("an example is under another's name")
        return self

    @property
    def own(self) -> Work | None:
        return self.sheets.get(self.sheet)

    @property
    def hidden_examples(self) -> set[str]:
        """The examples with work on them that no page is showing."""
        return {name for name, work in self.examples.items() if self.own and work.has_choices}

    @property
    def files(self) -> set[File]:
        works = [*self.sheets.values(), *self.examples.values()]
        files = [
            self.scoring.model,
            self.scoring.file,
            *(f for work in works for f in (work.file, work.workbench.test)),
        ]
        return {file for file in files if file}

    def work(self, page: str) -> Work:
        """The work that a page shows."""
        if self.own:
            return self.own
        example = default_example(page)
        work = self.examples.get(example.file) or Work(file=File.of(example))
        if page == "imbalance" and not work.has_choices:
            logistic = self.work("logistic")
            return logistic if logistic.origin("imbalance") != "proposal" else work
        return work

    def with_work(self, work: Work) -> Self:
        if self.own:
            return self.changed(sheets=self.sheets | {self.sheet: work})
        return self.changed(examples=self.examples | {work.file.name: work})

    def adopting(self, work: Work) -> Self:
        """The same, but an example that stood in becomes the table of every page."""
        return self.with_work(work) if self.own else self.opening({"": work})

    def opening(self, sheets: dict[str, Work]) -> Self:
        """With another table on every page. Work on examples is kept for when they are opened again."""
        works = [*self.examples.values(), *self.sheets.values()]
        opened = {work.file for work in sheets.values()}
        kept = {w.file.name: w for w in works if w.file.is_example and w.has_choices and w.file not in opened}
        scoring = self.scoring if self.scoring.choice == "loaded" else self.scoring.changed(choice=None)
        # Score keeps the pages that were showing this same table.
        visited = tuple(page for page in self.visited if self.work(page).file in opened)
        edited = self.edited if self.edited in visited else None
        return type(self)(
            sheets=sheets, sheet=next(iter(sheets)), examples=kept, visited=visited, edited=edited, scoring=scoring
        )

    def with_scoring(self, **fields: Any) -> Self:
        return self.changed(scoring=self.scoring.changed(**fields))
