"""How right the Grid's pages are for a simulated newcomer who only follows them.

The expert names a group after most of its images, and marks the odd ones on every page. As in the
browser, two pages are fetched ahead, and the model is a few pages behind.
"""

from collections import Counter

import numpy as np
from data_sets import parser_for, prepared, print_row

from fieldmark.app.screens.browsing import Filters, next_page
from fieldmark.app.simulation import blank_copy

AHEAD = 2
PAGES_FOR_EACH_MODEL = 3


def follow(project, truth, count):
    """Yields each page's kind, its images that were right, and all of its images."""
    waiting = []
    for number in range(count):
        if number % PAGES_FOR_EACH_MODEL == 0:
            project.train()
        for _ in range(AHEAD + 1 - len(waiting)):
            held = [path for page in waiting for path in page.paths]
            page = next_page(project.live.advice(), Filters(), without=held)
            waiting += [page] if page.paths else []
        if not waiting:
            return
        page = waiting.pop(0)
        label = page.label or Counter(truth[path] for path in page.paths).most_common(1)[0][0]
        right = {path: label for path in page.paths if truth[path] == label}
        project.editor().label(right, rejected={p: label for p in page.paths if p not in right})
        yield page.kind, len(right), len(page.paths)


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--pages", type=int, default=100)
    options = parser.parse_args()
    print_row(
        "set", "pages", "groups", "right", "first 15", "pages 80% right", "labelled", "classes"
    )
    for folder in options.folders:
        with prepared(folder) as (project, truth), blank_copy(project) as copy:
            kinds, *counts = zip(*follow(copy, truth, options.pages), strict=True)
            right, shown = np.array(counts)
            shares = (
                right.sum() / shown.sum(),
                right[:15].sum() / shown[:15].sum(),
                np.mean(right >= 0.8 * shown),
            )
            now = copy.status()
            print_row(
                folder.name,
                len(kinds),
                kinds.count("cluster"),
                *(f"{s:.1%}" for s in shares),
                now.labelled,
                now.classes,
            )


if __name__ == "__main__":
    main()
