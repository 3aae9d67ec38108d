"""Who has been handed which items, so that no two experts work on the same one."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from fieldmark.app.model.advice import Advice
from fieldmark.app.model.published import Model
from fieldmark.store.cache.cache import Cache
from fieldmark.store.errors import StorageError

# A browser renews its holds as it polls; a hidden tab polls about once a minute.
HOLD_SECONDS = 180
PLANNED_QUESTIONS = 25


class Assignments:
    def __init__(self, cache: Cache | None = None) -> None:
        """With a `cache`, they outlast a restart, as the browsers do."""
        self.lock = threading.RLock()
        self._cache = cache
        self._holds: dict[str, dict[str, list[str]]] = (cache and cache.note("holds")) or {}
        self._last_seen = dict.fromkeys(self._holds, time.monotonic())
        self._plan: list[str] = []
        self._planned_with: Model | None = None

    def renew(self, annotator: str) -> None:
        self._last_seen[annotator] = time.monotonic()

    def hold(self, annotator: str, screen: str, items: Iterable[str]) -> None:
        with self.lock, suppress(StorageError):
            self._holds.setdefault(annotator, {})[screen] = list(items)
            self.renew(annotator)
            if self._cache:
                self._cache.set_note("holds", self._holds)

    def held_by_others(self, *annotators: str | None) -> set[str]:
        with self.lock:
            since = time.monotonic() - HOLD_SECONDS
            return {
                item
                for holder, screens in self._holds.items()
                if holder not in annotators and self._last_seen[holder] > since
                for items in screens.values()
                for item in items
            }

    def questions(
        self, advice: Advice, annotator: str, *, count: int, pending: set[str]
    ) -> list[str]:
        """More items for one expert: any second opinions, and up to `count` useful questions."""
        with self.lock:
            state, taken = advice.store.state, pending | self.held_by_others(annotator)
            # Whoever asked is done with the item, though their browser may not have said so yet.
            referred = [
                item
                for item, said in state.referred_to(annotator).items()
                if item in advice.model.rows
                and item not in pending | self.held_by_others(annotator, said.referred_by)
            ]
            decided = state.decisions(self._plan)
            self._plan = [item for item in self._plan if item not in taken and item not in decided]
            # Planning is the slow part, so one plan serves many key presses.
            if count and (len(self._plan) < count or self._planned_with is not advice.model):
                self._plan = advice.questions(PLANNED_QUESTIONS, taken)
                self._planned_with = advice.model
            return referred[: max(count, 1)] + self._plan[: max(count - len(referred), 0)]
