"""What the Confidence and Review screens show. The report is the same, as a page on its own."""

import base64
from collections.abc import Callable
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from fieldmark import assets
from fieldmark.app.model.advice import Advice
from fieldmark.app.project import Project
from fieldmark.app.quality import curves, reviewing, statements
from fieldmark.app.quality.class_figures import Classes
from fieldmark.app.quality.surveys import survey
from fieldmark.app.templates import render
from fieldmark.store.drafts import check_free, draft_of
from fieldmark.store.errors import InputError, UnreadableImageError
from fieldmark.store.images.decode import as_jpeg

CASES_SHOWN = 12
REPORT_THUMBNAIL = 160


def confidence_page(project: Project, advice: Advice | None, *, is_live: bool) -> str:
    if advice is None or not advice.state.teaching_labels:
        return render("confidence", classes=[], is_live=is_live)
    classes = Classes(advice)
    blocks = classes.look_alikes()
    mistakes = classes.confusion.sum() - classes.confusion.trace()
    return render(
        "confidence",
        is_live=is_live,
        accuracy=(accuracy := project.accuracy()),
        of_accuracy=statements.of_accuracy(accuracy),
        of_acceptances=statements.of_acceptances(advice.state),
        interval=statements.interval,
        classes=classes.figures(),
        blocks=blocks,
        in_blocks=sum(block.sum() - block.trace() for _, block in blocks) / max(mistakes, 1e-9),
        learning_curve=curves.learning_curve(advice.state),
        reliability=curves.reliability(advice),
    )


def review_page(
    project: Project, advice: Advice | None, address: Callable[[str], str], *, is_live: bool
) -> str:
    """`address` gives the URL of a path's thumbnail."""
    store, state = project.store, project.state()
    groups = survey(store, "duplicates", wait=not is_live)
    return render(
        "review",
        is_live=is_live,
        shown=CASES_SHOWN,
        address=address,
        state=state,
        examples=advice.examples if advice else None,
        suspects=reviewing.suspect_labels(advice, store.cache) if advice else [],
        disputed=[path for path, decision in state.decisions.items() if decision.dissent],
        agreement=reviewing.agreement(state),
        changed=reviewing.changed_since_labelled(state, store.cache),
        unsure=[path for path, decision in state.decisions.items() if decision.status == "unsure"],
        duplicates=None if groups is None else reviewing.duplicates(groups, state),
        are_identical=lambda paths: reviewing.are_identical(paths, store.cache),
    )


def write_report(project: Project, out: Path, *, overwrite: bool) -> None:
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise InputError(
            f"A report is a web page. Give it a name that ends in .html, not {out.name}."
        )
    check_free(out, overwrite=overwrite)
    store = project.store

    def inline(path: str) -> str:
        try:
            file = store.cache.file(path)
            jpeg = (
                as_jpeg(store.folder.locate(file), longest_side=REPORT_THUMBNAIL) if file else b""
            )
        except UnreadableImageError:
            jpeg = b""
        return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"

    advice = project.current_advice()
    page = render(
        "report",
        folder=store.folder.name,
        status=project.status(),
        version=version("fieldmark"),
        today=datetime.now(UTC).date(),
        styles=[
            (assets.DIRECTORY / "css" / name).read_text("utf-8")
            for name in ("base.css", "figures.css")
        ],
        confidence=confidence_page(project, advice, is_live=False),
        review=review_page(project, advice, inline, is_live=False),
    )
    with draft_of(out) as draft:
        draft.write_text(page, encoding="utf-8")
