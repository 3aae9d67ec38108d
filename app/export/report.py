"""The Confidence and Review screens as one page that loads nothing else."""

import base64
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from fieldmark import assets
from fieldmark.app.model.live import Live
from fieldmark.app.quality import surveys
from fieldmark.app.quality.pages import confidence_page, review_page
from fieldmark.app.status import status_of
from fieldmark.app.templates import render
from fieldmark.store.drafts import check_free, draft_of
from fieldmark.store.errors import InputError, UnreadableImageError
from fieldmark.store.images.decode import as_jpeg

THUMBNAIL = 160
STYLES = ("base.css", "figures.css")


def write_report(live: Live, out: Path, *, overwrite: bool) -> None:
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise InputError(
            f"A report is a web page. Give it a name that ends in .html, not {out.name}."
        )
    check_free(out, overwrite=overwrite)
    store = live.store

    def inline(path: str) -> str:
        try:
            file = store.cache.file(path)
            jpeg = (
                as_jpeg(store.folder.locate(file), file.box, longest_side=THUMBNAIL)
                if file
                else b""
            )
        except UnreadableImageError:
            jpeg = b""
        return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}" if jpeg else ""

    advice, duplicates = live.current(), surveys.awaited(live, "duplicates")
    page = render(
        "report",
        folder=store.folder.name,
        status=status_of(store),
        version=version("fieldmark"),
        today=datetime.now(UTC).date(),
        styles=[(assets.DIRECTORY / "css" / name).read_text("utf-8") for name in STYLES],
        confidence=confidence_page(advice, is_live=False),
        review=review_page(store, advice, duplicates, inline, is_live=False),
    )
    with draft_of(out) as draft:
        draft.write_text(page, encoding="utf-8")
