"""Data: the lists of classes and of skipped files, and what its forms say and refuse."""

from collections import Counter
from collections.abc import Collection, Mapping

from fieldmark.app.templates import render
from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError
from fieldmark.store.formats.exporting import FORMATS
from fieldmark.store.formats.field.field_formats import FIELD_FORMATS
from fieldmark.store.formats.field.survey import USUAL_GAP_MINUTES
from fieldmark.store.records import ClassId, class_name, loosely
from fieldmark.store.words import counted

SKIPPED_SHOWN = 500
REFUSALS_SHOWN = 10
# Each one's title, and the name of its download.
EXPORTS = {
    **{
        name: (format.title, f"labels{format.suffix}" if format.suffix else "labelled-images")
        for name, format in FORMATS.items()
    },
    **{name: (format.title, format.download) for name, format in FIELD_FORMATS.items()},
    "model": ("The model, to use elsewhere (ONNX)", "model"),
}
WITH_EVENTS = [name for name, format in FIELD_FORMATS.items() if format.has_events]
EVENT_GAP = USUAL_GAP_MINUTES


def class_table(store: Store) -> str:
    ordered = sorted(store.state.classes(), key=lambda own: (own.parent, own.name.casefold()))
    pinned = Counter(own for _, own in store.state.pinned())
    return render("classes", classes=ordered, counts=store.state.counts().trusted, pinned=pinned)


def class_form(store: Store, class_id: ClassId) -> str:
    own = (classes := store.state.classes())[class_id]
    others = sorted((c for c in classes if c != own), key=lambda c: c.name.casefold())
    return render("class-form", own=own, others=others)


def refuse_case_twin(store: Store, name: str, besides: ClassId | None = None) -> None:
    """Typed on a screen, 'gadwall' beside 'Gadwall' is a slip."""
    name = class_name(name)
    for own in store.state.classes():
        if own.id != besides and own.name != name and loosely(own.name) == loosely(name):
            raise InputError(
                f"There is already a class called {own.name!r}, which differs only in letter case."
            )


def done(store: Store, message: str) -> str:
    """It is on show until the next step, after which it may be untrue."""
    return render("notices", lines=[message], revision=store.log.revision())


def added_images(added: list[str], refused: Mapping[str, str]) -> str:
    lines = [f"Added {counted(len(added), 'image')} to the subfolder 'added'."] * bool(added)
    lines += [f"Left out {name}: {why}" for name, why in list(refused.items())[:REFUSALS_SHOWN]]
    if (more := len(refused) - REFUSALS_SHOWN) > 0:
        lines.append(f"Left out {counted(more, 'more file')}.")
    return render("notices", lines=lines)


def refuse_empty_export(store: Store, sources: Collection[str]) -> None:
    if not sources:
        raise InputError("There is nothing to export: nothing is ticked under Include.")
    if "predicted" not in sources and not store.state.has_any(sources):
        raise InputError(
            "There is nothing to export: no image has a label of the kinds ticked under Include."
        )


def skipped_files(store: Store) -> str:
    return render(
        "skipped", files=store.cache.problems(), remarks=store.cache.remarks(), shown=SKIPPED_SHOWN
    )
