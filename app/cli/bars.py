"""Progress in a terminal. It goes to stderr, and leaves nothing behind."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, ProgressColumn, TimeRemainingColumn


def _bar(*last_columns: ProgressColumn | str) -> Progress:
    console, columns = Console(stderr=True), Progress.get_default_columns()[:3]
    return Progress(
        *columns, *last_columns, console=console, transient=True, disable=not console.is_terminal
    )


@contextmanager
def counting(title: str) -> Iterator[Callable[[int, int], None]]:
    with _bar(TimeRemainingColumn(), MofNCompleteColumn()) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def tuning_bar() -> Iterator[Callable[[Any], None]]:
    with _bar("{task.fields[left]}") as bar:
        task = bar.add_task("", total=1, left="")

        def show(now: Any) -> None:
            left = f"{timedelta(seconds=round(now.seconds_left))} left" if now.seconds_left else ""
            bar.update(task, description=now.stage, completed=now.share, left=left)

        yield show
