"""The data card: what an export holds and how far it can be trusted, in plain text."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from fieldmark.store.formats.data_set import DataSet
from fieldmark.store.words import counted

CARD_FILE = "data-card.txt"
EMBEDDINGS_FILE = "embeddings.npy"
UNSPLIT = "unsplit"
# An export's embeddings file is known for its own by this start of a line in its card.
HAS_EMBEDDINGS = "Embeddings"
TITLE = "Fieldmark data card"
MEANINGS = {
    "expert": "labelled by an expert",
    "imported": "labels imported from elsewhere",
    "accepted": "model-labelled, and accepted after a check of a random sample",
    "predicted": "model-labelled, unchecked",
}


def data_card(data: DataSet, remarks: Sequence[str]) -> str:
    sources = Counter(row.source for row in data.rows)
    people = Counter(row.annotator for row in data.rows if row.source == "expert")
    classes = Counter(row.label for row in data.rows)
    sections = {
        TITLE: [
            f"{_amount(data)} in {counted(len(classes), 'class', 'classes')}, "
            f"exported by Fieldmark {version('fieldmark')} on {datetime.now(UTC):%Y-%m-%d}."
        ],
        "Sources": [f"{n:9,}  {source}: {MEANINGS[str(source)]}" for source, n in sources.items()],
        "Experts": [f"{count:9,}  {name}" for name, count in people.most_common()],
        "Split": _shares(data),
        HAS_EMBEDDINGS: [] if data.embeddings is None else ["One for each row, in their order."],
        "Checks and choices": list(remarks),
        "Classes": [f"{count:9,}  {name}" for name, count in classes.most_common()],
    }
    return "\n".join("\n".join([title, *lines, ""]) for title, lines in sections.items() if lines)


def _amount(data: DataSet) -> str:
    boxes = sum(row.box is not None for row in data.rows)
    images = counted(len(data.frames), "image")
    return f"{images} with {counted(boxes, 'box', 'boxes')}" if boxes else images


def _shares(data: DataSet) -> list[str]:
    """Those that resulted, which groups and small classes can take far from those asked for."""
    lines, sizes = [], Counter(data.splits.values())
    for part, size in sizes.most_common():
        rows = [row for row in data.rows if data.splits.get(row.item) == part]
        sources = Counter(row.source for row in rows).most_common()
        classes = sorted({str(row.label) for row in rows})
        lines.append(
            f"{size:9,}  {part}: {size / sizes.total():.0%} of the labels, in "
            f"{counted(len(classes), 'class', 'classes')} "
            f"({', '.join(f'{count:,} {source}' for source, count in sources)})"
        )
        if part == UNSPLIT:
            lines.append(
                f"{'':11}These have too few labels or groups to be in every part, and in only "
                f"some they would shift the numbers of the others: {', '.join(classes)}"
            )
    return lines
