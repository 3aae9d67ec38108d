"""The data card: what an export holds and how far it can be trusted, in plain text."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from fieldmark.store.formats.data_set import DataSet

CARD_FILE = "data-card.txt"
EMBEDDINGS_FILE = "embeddings.npy"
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
    splits = Counter(data.splits.values())
    classes = Counter(row.label for row in data.rows)
    sections = {
        TITLE: [
            f"{len(data.rows):,} images in {len(classes):,} classes, exported by Fieldmark "
            f"{version('fieldmark')} on {datetime.now(UTC):%Y-%m-%d}."
        ],
        "Sources": [f"{n:9,}  {source}: {MEANINGS[str(source)]}" for source, n in sources.items()],
        "Experts": [f"{count:9,}  {name}" for name, count in people.most_common()],
        "Split": [f"{count:9,}  {name}" for name, count in splits.most_common()],
        "Checks and choices": list(remarks),
        "Classes": [f"{count:9,}  {name}" for name, count in classes.most_common()],
    }
    return "\n".join("\n".join([title, *lines, ""]) for title, lines in sections.items() if lines)
