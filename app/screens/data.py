"""Data: the lists of classes and of skipped files."""

from collections import Counter

from fieldmark.app.templates import render
from fieldmark.store.directory import Store
from fieldmark.store.formats.exporting import FORMATS

SKIPPED_SHOWN = 500
# Each one's title, and the name of its download.
EXPORTS = {
    name: (format.title, f"labels{format.suffix}" if format.suffix else "labelled-images")
    for name, format in FORMATS.items()
} | {"model": ("The model, to use elsewhere (ONNX)", "model")}


def class_table(store: Store) -> str:
    ordered = sorted(store.state.classes(), key=lambda own: (own.parent, own.name.casefold()))
    pinned = Counter(own for _, own in store.state.pinned())
    return render("classes", classes=ordered, counts=store.state.counts().trusted, pinned=pinned)


def skipped_files(store: Store) -> str:
    return render(
        "skipped", files=store.cache.problems(), remarks=store.cache.remarks(), shown=SKIPPED_SHOWN
    )
