"""What the server holds for one browser tab: the Project's history, its files, and results that can be made again."""

import hashlib
import secrets
import threading
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from linearlab.findings import quoted
from pages.ui.examples import EXAMPLES
from pages.ui.project.record import File, Project

MOST_STEPS = 200
MOST_EARLIER_FILES = 3


@dataclass(frozen=True)
class Step:
    name: str
    project: Project
    # Outlives amendments, to tell whether this step has been saved.
    token: object = field(default_factory=object)


@dataclass(frozen=True)
class Request:
    """A file that is yet to be read, or that `error` says could not be. With no `options`, earlier ones are tried."""

    file: File
    options: dict[str, Any] | None = None
    error: str = ""
    # The values of the option `ragged` that would mend the error.
    fixes: tuple[str, ...] = ()


@dataclass(eq=False)
class Workspace:
    tab: str = field(default_factory=lambda: secrets.token_hex(6))
    steps: list[Step] = field(default_factory=lambda: [Step("", Project())])
    at: int = 0
    files: dict[str, bytes] = field(default_factory=dict)
    request: Request | None = None
    # The open tabs, and other ways of looking at the work. They are not undone or saved.
    views: dict[str, Any] = field(default_factory=dict)
    # What the last step did unasked, and the page that has shown it.
    notices: tuple[str, ...] = ()
    noticed_on: str | None = None
    # Why an uploaded model was not taken, until that has been shown.
    errors: tuple[str, ...] = ()
    # Whether this stands in for work that is gone.
    is_lost: bool = False
    saved: object = None
    # Counts the visitor's actions, so that a second tab on the same work can tell that it is behind.
    revision: int = 0
    used: float = 0.0
    reading_lock: threading.Lock = field(default_factory=threading.Lock)

    tables: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)
    results: dict[Hashable, Any] = field(default_factory=dict)
    downloads: dict[str, bytes] = field(default_factory=dict)

    @property
    def project(self) -> Project:
        return self.steps[self.at].project

    @property
    def has_work(self) -> bool:
        return len(self.steps) > 1 or self.request is not None

    @property
    def has_choices(self) -> bool:
        project = self.project
        return bool(project.own or any(work.has_choices for work in project.examples.values()))

    @property
    def is_saved(self) -> bool:
        return self.saved is self.steps[self.at].token

    def commit(self, name: str, project: Project, notices: Iterable[str] = ()) -> None:
        """Take a step that can be undone."""
        if repr(project) == repr(self.project):  # As text, since the order of a column's labels counts.
            self.announce(*notices)
            return
        if hidden := sorted(project.hidden_examples - self.project.hidden_examples):
            notices = [
                *notices,
                f"Every page now shows this table. Your work on {quoted(hidden)} is kept: open that example to go on.",
            ]
        before, steps = self.project, [*self.steps[: self.at + 1], Step(name, project)][-MOST_STEPS:]
        while len(_uploads(step.project for step in steps) - _uploads([project])) > MOST_EARLIER_FILES:
            del steps[0]
        self.at = min(self.at, len(steps) - 1)  # So that another thread never reads past the end.
        self.steps, self.at, self.is_lost = steps, len(steps) - 1, False
        self._moved_from(before, notices)

    def amend(self, project: Project) -> None:
        """Record what the visitor did not choose, such as a proposal that they have now seen."""
        self.steps[self.at] = replace(self.steps[self.at], project=project)

    def travel(self, steps: int) -> None:
        """Undo (-1) or redo (1)."""
        if 0 <= self.at + steps < len(self.steps):
            before, self.at = self.project, self.at + steps
            self._moved_from(before, ())

    def announce(self, *notices: str) -> None:
        self.notices, self.noticed_on = notices, None

    def _moved_from(self, before: Project, notices: Iterable[str]) -> None:
        self.announce(*notices)
        own = self.project.own
        if (own and own.file) != (before.own and before.own.file):
            self.results = {}
            self.tables = self.tables if own else {}
        self.drop_unused_files()

    def add_file(self, name: str, content: bytes) -> File:
        file = File(name=name, digest=hashlib.sha256(content).hexdigest())
        self.files.setdefault(file.digest, content)
        return file

    def content(self, file: File) -> bytes:
        if file.digest in self.files:
            return self.files[file.digest]
        return next(example for example in EXAMPLES if example.digest == file.digest).path.read_bytes()

    def drop_unused_files(self) -> None:
        used = {file.digest for step in self.steps for file in step.project.files}
        for digest in self.files.keys() - used - {self.request and self.request.file.digest}:
            self.files.pop(digest, None)

    def drop_results(self) -> None:
        self.tables, self.results, self.downloads = {}, {}, {}

    def clear(self) -> None:
        """Free the data now, though a running page may still refer to this workspace."""
        self.drop_results()
        self.files = {}


def _uploads(projects: Iterable[Project]) -> set[str]:
    return {file.digest for project in projects for file in project.files if not file.is_example}
