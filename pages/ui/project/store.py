"""Every tab's Workspace, in this process's memory, and the limits on how long and how much is kept."""

import gc
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, is_dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from linearlab.preparation import Table
from pages.ui.project.workspace import Workspace


def _setting(name: str, default: float) -> float:
    return float(os.environ.get(f"LINEARLAB_{name}", default))


@dataclass(eq=False)
class Store:
    """A workspace is found only by its browser's secret and its tab's ID together."""

    result_minutes: float = _setting("RESULT_MINUTES", 15)
    project_hours: float = _setting("PROJECT_HOURS", 12)
    memory_mb: float = _setting("MEMORY_MB", 4000)
    clock: Callable[[], float] = time.time
    _workspaces: dict[tuple[str, str], Workspace] = field(default_factory=dict)
    _sweeping: threading.Lock = field(default_factory=threading.Lock)

    def find(self, browser: str, tab: str) -> Workspace | None:
        if workspace := self._workspaces.get((browser, tab)):
            workspace.used = self.clock()
        return workspace

    def create(self, browser: str) -> Workspace:
        workspace = Workspace(used=self.clock())
        self._workspaces[browser, workspace.tab] = workspace
        return workspace

    def latest_work(self, browser: str) -> Workspace | None:
        return next((w for (owner, _), w in reversed(self._oldest_first()) if owner == browser and w.has_work), None)

    def take_download(self, token: str) -> bytes | None:
        found = (workspace.downloads.pop(token, None) for _, workspace in self._oldest_first())
        return next((content for content in found if content is not None), None)

    def close(self, browser: str, tab: str) -> None:
        self._workspaces.pop((browser, tab), None)
        _release()

    def sweep(self) -> None:
        """Drop what is idle. Over the total, results go before projects, oldest first; the latest in use stays."""
        with self._sweeping:
            has_dropped = [self._drop_idle(), self._drop_over_total()]
        if any(has_dropped):
            _release()

    def _drop_idle(self) -> bool:
        has_dropped = False
        for key, workspace in self._oldest_first():
            minutes = (self.clock() - workspace.used) / 60
            is_idle = minutes > self.result_minutes
            if minutes > 60 * self.project_hours or (is_idle and not (workspace.has_work or workspace.views)):
                self._workspaces.pop(key, None)
                has_dropped = True
            elif is_idle and (workspace.tables or workspace.results or workspace.downloads):
                workspace.drop_results()
                has_dropped = True
        return has_dropped

    def _drop_over_total(self) -> bool:
        workspaces = self._oldest_first()
        sizes = {key: size_of(workspace) for key, workspace in workspaces}
        excess = sum(sizes.values()) - self.memory_mb * 1e6
        # The latest to hold a file is spared, or a visitor with none could push out one who is alone over the total.
        older = [(key, workspace) for key, workspace in workspaces if workspace.files][:-1]
        older = [*((key, workspace) for key, workspace in workspaces[:-1] if not workspace.files), *older]
        is_over = excess > 0
        for key, workspace in older:
            if excess > 0:
                workspace.drop_results()
                excess -= sizes[key] - size_of(workspace)
        for key, workspace in older:
            if excess > 0 and workspace.files:
                excess -= size_of(self._workspaces.pop(key, None))
        return is_over and bool(older)

    def _oldest_first(self) -> list[tuple[tuple[str, str], Workspace]]:
        return sorted(self._workspaces.copy().items(), key=lambda item: item[1].used)


def size_of(root: object) -> int:
    """The bytes of the files, tables and arrays that a record holds. A view of a table's column counts again."""
    total, pending = 0, [root]
    seen: dict[object, object] = {}
    while pending:
        item = pending.pop()
        while isinstance(item, np.ndarray) and isinstance(item.base, np.ndarray):
            item = item.base
        if (key := item.digest if isinstance(item, Table) else id(item)) in seen:
            continue
        seen[key] = item
        if isinstance(item, bytes | np.ndarray):
            total += len(item) if isinstance(item, bytes) else item.nbytes
        elif isinstance(item, pd.DataFrame | pd.Series):
            total += int(np.sum(item.memory_usage()))
        elif isinstance(item, list | tuple):
            pending += item
        elif isinstance(item, dict) or (is_dataclass(item) and not isinstance(item, type)):
            pending += (item if isinstance(item, dict) else vars(item)).copy().values()
    return total


def _release() -> None:
    gc.collect()
    pa.default_memory_pool().release_unused()


STORE = Store()
