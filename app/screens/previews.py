"""What an import of labels or classes would do, and the columns that can be chosen for it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from fieldmark.app.templates import render
from fieldmark.store import formats
from fieldmark.store.boxes import spoken
from fieldmark.store.choices import ChoiceNeededError, Choices
from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError
from fieldmark.store.formats.detection.outlines import number
from fieldmark.store.formats.import_plan import ImportPlan
from fieldmark.store.records import MIN_SCORE
from fieldmark.store.words import counted

EXAMPLES = 2
# Before each column's name in a field, since no choice and "no column" differ.
CHOSEN = "="


class Preview(NamedTuple):
    lines: list[str]
    has_news: bool
    lacks_labels: bool = False
    has_scores: bool = False


def chosen_columns(fields: Mapping[str, str]) -> dict[str, str]:
    names = (name for name in ("path_column", "label_column") if fields.get(name))
    return {name: fields[name].removeprefix(CHOSEN) for name in names}


def import_options(fields: Mapping[str, str]) -> dict[str, Any]:
    score = fields.get("min_score")
    return chosen_columns(fields) | {"min_score": number(score or MIN_SCORE, "The lowest score")}


def is_previewed(fields: Mapping[str, str]) -> bool:
    """Whether the preview on show is for what is chosen now."""
    return fields.get("previewed") == _chosen(fields)


def _chosen(fields: Mapping[str, str]) -> str:
    return f"{chosen_columns(fields)} {fields.get('min_score') or MIN_SCORE}"


def of_labels(
    store: Store, source: Path, fields: Mapping[str, str], dry_run: Callable[[], ImportPlan]
) -> str:
    def preview() -> Preview:
        plan = dry_run()
        shown = plan.changes[:EXAMPLES]
        samples = (f"{spoken(c.file.item)} is {c.label}" for c in shown if c.file)
        such_as = f" For example: {'; '.join(samples)}." if plan.changes else ""
        news = f"Ready to import {plan.summary()}.{such_as}"
        lines = [news if plan.has_news else "Nothing is new.", *plan.remarks()]
        lacks_labels = not (plan.has_labels or plan.has_boxes)
        return Preview(lines, plan.has_news, lacks_labels, plan.min_score is not None)

    is_folders = source.is_dir() and not formats.reading.label_lists(source)
    titles = {"path_column": "Path column", "label_column": "Label column"}
    return _form(
        store,
        source,
        fields,
        preview,
        formats.reading.source_choices,
        titles={"label_column": "Folder level"} if is_folders else titles,
        may_lack_labels=not is_folders,
        button="Import",
    )


def of_classes(store: Store, source: Path, fields: Mapping[str, str]) -> str:
    def preview() -> Preview:
        column = chosen_columns(fields).get("label_column")
        plan = formats.class_lists.plan_class_list(store.state.classes(), source, column)
        first = f"It lists {counted(len(plan.listed), 'class', 'classes')}."
        return Preview([first, *plan.remarks()], has_news=bool(plan.new or plan.changed))

    choices, titles = formats.class_lists.list_choices, {"label_column": "Column of names"}
    return _form(store, source, fields, preview, choices, titles=titles, button="Load classes")


def _form(
    store: Store,
    source: Path,
    fields: Mapping[str, str],
    preview: Callable[[], Preview],
    choices_for: Callable[[Path], Choices],
    **wording: object,
) -> str:
    """A source that cannot be read as chosen keeps its form, so that the choice can be changed."""
    found, problem, choices, needed = None, "", {}, {}
    with suppress(InputError):
        choices = dict(choices_for(source))
    try:
        found = preview()
    except ChoiceNeededError as error:
        problem, needed = str(error), dict(error.choices)
    except InputError as error:
        problem = str(error)
    return render(
        "preview",
        name=source.name,
        fields=fields,
        previewed=_chosen(fields),
        min_score=fields.get("min_score") or MIN_SCORE,
        prefix=CHOSEN,
        choices=choices | needed,
        needed=needed,
        preview=found,
        problem=problem,
        revision=store.log.revision(),
        **wording,
    )
