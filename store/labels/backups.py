"""The file that holds the labels: checked when opened, backed up, and never written over."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from fieldmark.store.database import Database, Schema
from fieldmark.store.drafts import draft_of
from fieldmark.store.errors import InputError, StorageError
from fieldmark.store.labels import schema, upgrade

SCHEMA = Schema(
    f"{schema.PROJECT}\n\n{schema.LOG}", [upgrade.from_schema_1, upgrade.from_schema_2], "actions"
)
NEWEST_KEPT = 10
DAYS_KEPT = 30
SQLITE_HEADER = b"SQLite format 3\0"


def backups_of(path: Path) -> list[Path]:
    """Oldest first."""
    return sorted((path.parent / "backups").glob("labels-*.db"))


class LabelsFile(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path, SCHEMA, sync="FULL")
        # SQLite would take either for a new project, and the labels would seem to be gone.
        if backups_of(path) and not (path.exists() and path.stat().st_size > len(SQLITE_HEADER)):
            raise self.damaged("it is missing or empty")
        try:
            if (verdict := self.value("PRAGMA quick_check(1)")) != "ok":
                raise self.damaged(verdict.splitlines()[-1])
        except StorageError:
            self.close()
            raise

    def damaged(self, reason: str) -> StorageError:
        remedy = f"There are no backups in {self.path.parent / 'backups'}."
        if backups := backups_of(self.path):
            remedy = (
                "Go back to the newest backup with: "
                f'fieldmark backup "{self.path.parent}" --restore "{backups[-1]}"'
            )
        return StorageError(f"{self.path} is damaged ({reason}) and was left as it is. {remedy}")

    def before_upgrade(self) -> None:
        self.back_up(reason="before-upgrade")

    def setting(self, name: str) -> str | None:
        return self.value("SELECT value FROM settings WHERE name = ?", name)

    def set_setting(self, name: str, value: str) -> None:
        self.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    def back_up(self, out: Path | None = None, *, reason: str = "manual") -> Path:
        """Write a consistent copy, whole or not at all, and return its path."""
        out = out or self.path.parent / "backups" / f"labels-{_now()}-{reason}.db"
        if out.is_dir():
            out /= f"labels-{_now()}-{reason}.db"
        if out.exists():
            raise InputError(f"{out} already exists. Choose another name.")
        with draft_of(out) as draft:
            self.run("VACUUM INTO CAST(? AS TEXT)", os.fsencode(draft))
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
        return out

    def roll_backups(self, revision: int) -> None:
        """Back up if the last automatic copy is out of date, and thin out."""
        rolling = [path for path in backups_of(self.path) if "-auto-" in path.name]
        if not revision or (rolling and rolling[-1].stem.endswith(f"-auto-{revision}")):
            return
        rolling.append(self.back_up(reason=f"auto-{revision}"))
        last_of_day = {path.name.split("-")[1]: path for path in rolling}
        kept = {*rolling[-NEWEST_KEPT:], *list(last_of_day.values())[-DAYS_KEPT:]}
        for path in set(rolling) - kept:
            path.unlink(missing_ok=True)


@contextmanager
def opened_copy(path: Path) -> Iterator[LabelsFile]:
    """For looking into a file, since opening it would upgrade it."""
    with tempfile.TemporaryDirectory() as scratch:
        if not shutil.copyfile(path, copy := Path(scratch, path.name)).stat().st_size:
            raise StorageError(f"{path} is empty.")
        if (recent := path.with_name(f"{path.name}-wal")).exists():
            shutil.copyfile(recent, Path(scratch, recent.name))
        with closing(LabelsFile(copy)) as opened:
            yield opened


def restore(path: Path, backup: Path, vet: Callable[[LabelsFile], None]) -> Path:
    """Put a backup in the place of `path`, unless `vet` objects to it.

    Returns the folder that keeps what was there.
    """
    with draft_of(path) as draft:
        try:
            with opened_copy(backup) as copy:
                vet(copy)
                copy.back_up(draft)
        except StorageError as error:
            raise InputError(f"{backup} is not a backup that this Fieldmark can read.") from error
        aside = path.parent / "backups" / f"replaced-{_now()}"
        aside.mkdir(parents=True)
        for part in path.parent.glob(f"{path.name}*"):
            part.rename(aside / part.name)
    return aside


def _now() -> str:
    return datetime.now(UTC).strftime("%Y%m%d-%H%M%S.%f")
