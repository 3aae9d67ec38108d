"""The experts who may log in to a shared project."""

import hashlib
import secrets

from fieldmark.store.database import Database
from fieldmark.store.errors import InputError


class Accounts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def names(self) -> list[str]:
        return self._db.column("SELECT name FROM accounts ORDER BY name")

    def issue_password(self, name: str) -> str:
        """Create the account, or replace its password."""
        if not name or name != name.strip() or ":" in name or not name.isprintable():
            raise InputError(f"{name!r} cannot be a user name: it needs letters, and no colon.")
        password = secrets.token_hex(12)
        self._db.run("INSERT OR REPLACE INTO accounts VALUES (?, ?)", name, _hash(password))
        return password

    def remove(self, name: str) -> None:
        if not self._db.value("DELETE FROM accounts WHERE name = ? RETURNING 1", name):
            raise InputError(f"There is no user called {name!r}.")

    def admits(self, name: str, password: str) -> bool:
        stored = self._db.value("SELECT password_hash FROM accounts WHERE name = ?", name)
        return secrets.compare_digest(stored or "", _hash(password))


def _hash(password: str) -> str:
    # Passwords are random and long, never chosen, so a fast hash is enough.
    return hashlib.sha256(password.encode()).hexdigest()
