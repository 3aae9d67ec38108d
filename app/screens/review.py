"""Review: which of my labels are probably wrong, or disputed?"""

from fieldmark.app.model.live import Live
from fieldmark.app.quality import pages, surveys
from fieldmark.app.screens.pictures import pictures


def page(live: Live) -> str:
    def address(item: str) -> str:
        return "".join(f"/api/images/{shown['id']}/small" for shown in pictures(live.store, [item]))

    duplicates = surveys.ready(live.store, "duplicates")
    return pages.review_page(live.store, live.advice(), duplicates, address, is_live=True)
