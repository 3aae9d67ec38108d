"""How much of a file is read. A small compressed one could otherwise fill the memory."""

from pathlib import Path

from fieldmark.store.errors import InputError

MAX_BYTES = 500 * 10**6
# What a cell takes in memory, beyond its text.
CELL_BYTES = 60


def check_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is larger than {MAX_BYTES // 10**6} MB. Split it.")


class Allowance:
    """The bytes that a file may unpack to: `least`, and `ratio` more for each of its own."""

    def __init__(self, path: Path, *, least: int = 100 * 10**6, ratio: int = 200) -> None:
        self._name, self._size = path.name, path.stat().st_size
        self.limit = self._left = min(least + ratio * self._size, 4 * MAX_BYTES)

    def spend(self, size: int) -> None:
        self.check(size)
        self._left -= size

    def check(self, size: int) -> None:
        if size > self._left:
            raise InputError(
                f"{self._name} is too large to read: its {self._size:,} bytes unpack to more than "
                f"{self.limit // 10**6:,} MB. Split it, or save it as CSV."
            )
