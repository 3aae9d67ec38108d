"""Putting the drawn sample on disk, where it is a folder like any other."""

from pathlib import Path

from fieldmark.assets.moths import specimens
from fieldmark.store.drafts import check_free, draft_of

SPECIMENS = 360


def write_sample(folder: Path, count: int = SPECIMENS) -> dict[str, str]:
    """Draw the moths into a new folder. Returns the species of each file."""
    species_of = {}
    check_free(folder, overwrite=False)
    with draft_of(folder) as draft:
        draft.mkdir()
        for number, (species, image) in enumerate(specimens(count), start=1):
            name = f"drawn-moth-{number:03}.jpg"
            image.save(draft / name, quality=92)
            species_of[name] = species.name
    return species_of
