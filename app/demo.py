"""Putting the drawn sample on disk, where it is a folder like any other."""

import tempfile
from pathlib import Path

from fieldmark.assets.moths import specimens

SPECIMENS = 360


def write_sample(folder: Path, count: int = SPECIMENS) -> dict[str, str]:
    """Draw the moths into a new folder. Returns the species of each file."""
    species_of = {}
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        draft = Path(scratch, "sample")
        draft.mkdir()
        for number, (species, image) in enumerate(specimens(count), start=1):
            name = f"drawn-moth-{number:03}.jpg"
            image.save(draft / name, quality=92)
            species_of[name] = species.name
        draft.rename(folder)
    return species_of
