"""What the Confidence and Review screens show. The report is the same, as a page on its own."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fieldmark.app.model.advice import Advice
from fieldmark.app.quality import curves, reviewing, statements
from fieldmark.app.quality.accuracy import accuracy
from fieldmark.app.quality.class_figures import ClassReport
from fieldmark.app.quality.site_figures import site_figures
from fieldmark.app.templates import render
from fieldmark.store.directory import Store

CASES_SHOWN = 12
# Of each list in the report, so that the page stays usable.
CASES_LISTED = 10_000


def confidence_page(advice: Advice | None, *, is_live: bool) -> str:
    if advice is None or not advice.has_examples:
        return render("confidence", classes=[], is_live=is_live)
    store, classes = advice.store, ClassReport(advice)
    blocks, measured = classes.look_alikes(), accuracy(store)
    mistakes = classes.confusion.sum() - classes.confusion.trace()
    return render(
        "confidence",
        is_live=is_live,
        accuracy=measured,
        of_accuracy=statements.of_accuracy(measured),
        of_acceptances=statements.of_acceptances(store),
        interval=statements.interval,
        classes=classes.figures(),
        sites=site_figures(advice),
        blocks=blocks,
        in_blocks=sum(block.sum() - block.trace() for _, block in blocks) / max(mistakes, 1e-9),
        learning_curve=curves.learning_curve(store),
        reliability=curves.reliability(advice),
    )


def review_page(
    store: Store,
    advice: Advice | None,
    duplicates: list[list[str]] | None,
    address: Callable[[str], str],
    *,
    is_live: bool,
) -> str:
    """`address` gives the URL of an item's thumbnail."""
    state, suspects = store.state, reviewing.suspect_labels(advice) if advice else []
    groups = reviewing.not_told_apart(store, duplicates or [])
    grouped = (item for group in groups for item in group)
    decisions = state.decisions([*(suspect.path for suspect in suspects), *grouped])
    return render(
        "review",
        is_live=is_live,
        shown=CASES_SHOWN,
        listed=CASES_LISTED,
        address=address,
        on_show=partial(_on_show, store),
        class_id=state.classes().id_of,
        has_labels=state.counts().total,
        decisions=decisions,
        examples=advice.examples if advice else None,
        suspects=suspects,
        disputed=state.disputed(),
        agreement=reviewing.agreement(store),
        replaced=reviewing.replaced_files(store),
        unsure=state.with_status("unsure"),
        duplicates=None if duplicates is None else reviewing.duplicates(groups, decisions),
        are_identical=lambda paths: reviewing.are_identical(paths, store.cache),
    )


def _on_show(store: Store, items: list[str]) -> dict[str, Any]:
    """What every answer to one case is about, in the fields of an action."""
    decisions = store.state.decisions(items)
    return {
        "paths": items,
        "pictures": {
            p: file.content for p, file in store.cache.files_at(items).items() if file.hash
        },
        "decisions": {item: decisions[item].action if item in decisions else 0 for item in items},
    }
