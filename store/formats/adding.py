"""Copying new images into the folder. No file there is ever replaced."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from fieldmark.store.directory import Store
from fieldmark.store.errors import UnreadableImageError
from fieldmark.store.formats.copies import Names, safe_name
from fieldmark.store.images.decode import decode
from fieldmark.store.images.folder import content_hash
from fieldmark.store.images.suffixes import IMAGE_SUFFIXES

SUBFOLDER = "added"


def add_images(store: Store, sources: Iterable[Path]) -> tuple[list[str], dict[str, str]]:
    """Returns the new paths, and by name why each of the others was left out."""
    target, added, refused = store.folder.root / SUBFOLDER, dict[str, str](), {}
    target.mkdir(exist_ok=True)
    names = Names(*(file.stem for file in target.iterdir()))
    for source in sources:
        try:
            if not source.name.lower().endswith(IMAGE_SUFFIXES):
                raise UnreadableImageError("its name does not end like an image's")
            decode(source, at_least=32)
        except UnreadableImageError as error:
            refused[source.name] = str(error)
            continue
        twins = store.cache.files_with_hash(content := content_hash(source))
        if twins or content in added:
            refused[source.name] = f"already here as {twins[0].path if twins else added[content]}"
            continue
        with tempfile.TemporaryDirectory(prefix=".", dir=target) as scratch:
            draft = Path(shutil.copyfile(source, Path(scratch, "image")))
            while True:
                name = names.unused(safe_name(source.stem)) + source.suffix
                try:
                    # Claims the name, whatever else is writing to the folder.
                    (target / name).touch(exist_ok=False)
                except FileExistsError:
                    continue
                draft.replace(target / name)
                break
        added[content] = f"{SUBFOLDER}/{name}"
    return list(added.values()), refused
