"""Who has been handed which images, so that no two experts work on the same one."""

import threading
import time
from collections.abc import Iterable

from fieldmark.app.model.advice import Advice
from fieldmark.app.model.published import Model

# A browser renews its holds as it polls; a hidden tab polls about once a minute.
HOLD_SECONDS = 180
PLANNED_QUESTIONS = 25


class Handouts:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._holds: dict[tuple[str, str], set[str]] = {}
        self._last_seen: dict[str, float] = {}
        self._plan: list[str] = []
        self._planned_with: Model | None = None

    def renew(self, annotator: str) -> None:
        self._last_seen[annotator] = time.monotonic()

    def hold(self, annotator: str, screen: str, paths: Iterable[str]) -> None:
        with self.lock:
            self._holds[annotator, screen] = set(paths)
            self.renew(annotator)

    def held_by_others(self, *annotators: str) -> set[str]:
        with self.lock:
            since = time.monotonic() - HOLD_SECONDS
            return {
                path
                for (holder, _), paths in self._holds.items()
                if holder not in annotators and self._last_seen[holder] > since
                for path in paths
            }

    def questions(
        self, advice: Advice, annotator: str, *, count: int, pending: set[str]
    ) -> list[str]:
        """More images for one expert: an open check, second opinions, or useful questions."""
        with self.lock:
            taken = pending | self.held_by_others(annotator)
            state = advice.state
            if state.awaited:
                return [p for p in state.awaited if p not in taken and p in advice.model.rows][
                    :count
                ]
            # Whoever asked is done with the image, though their browser may not have said so yet.
            referred = [
                path
                for path, asker in state.referred.items()
                if asker != annotator
                and path in advice.model.rows
                and path not in pending | self.held_by_others(annotator, asker)
            ]
            self._plan = [p for p in self._plan if p not in taken and p not in state.decisions]
            # Planning is the slow part, so one plan serves many key presses.
            if count and (len(self._plan) < count or self._planned_with is not advice.model):
                self._plan = advice.questions(PLANNED_QUESTIONS, taken)
                self._planned_with = advice.model
            return (referred + self._plan)[:count]
