"""Writing a file or folder so that it appears whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fieldmark.store.errors import InputError


def check_free(out: Path, *, overwrite: bool) -> None:
    if out.exists() and not overwrite:
        raise InputError(f"{out} already exists. Choose another name, or pass --overwrite.")


@contextmanager
def draft_of(out: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `out` if all goes well."""
    out.parent.mkdir(parents=True, exist_ok=True)
    # Beside the destination, so that the last step is a rename; hidden, so that no scan sees it.
    with tempfile.TemporaryDirectory(prefix=".fieldmark-draft-", dir=out.parent) as scratch:
        draft = Path(scratch, "new", out.name)
        draft.parent.mkdir()
        yield draft
        if draft.is_dir() and out.is_dir():
            out.rename(Path(scratch, "old"))
        draft.replace(out)
