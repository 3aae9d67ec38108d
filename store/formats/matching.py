"""Which of the project's images a path in somebody's table means."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import unquote

from fieldmark.store.errors import InputError
from fieldmark.store.records import IncomingLabel, loosely

# Label Studio's addresses. It puts eight random digits before the name of an upload.
UPLOAD = re.compile(r"(?:/data/|filepath=)upload/(?:\d+/)?(?:[0-9a-f]{8}-)?([^/]+)$")
LOCAL_FILE = re.compile(r"/data/local-files/?\?d=([^&]+)")
URL = re.compile(r"\w{2,}://[^/]*(/[^?#]*)")


class PathMatcher:
    def __init__(self, paths: Iterable[str], folder_name: str) -> None:
        self._paths = set(paths)
        self._folder_name = loosely(folder_name)

    @cached_property
    def _by_ending(self) -> dict[tuple[str, ...], list[str]]:
        by_ending = defaultdict(list)
        for path in sorted(self._paths):
            parts = _parts(path)
            for start in range(len(parts)):
                by_ending[parts[start:]].append(path)
        return dict(by_ending)

    @cached_property
    def _by_stem(self) -> dict[tuple[str, ...], list[str]]:
        """For formats and people that leave out the extension."""
        by_stem: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for (*folders, name), paths in self._by_ending.items():
            by_stem[*folders, name.rpartition(".")[0]] += paths
        return dict(by_stem)

    @cached_property
    def _by_upload_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in sorted(self._paths):
            by_name[_as_uploaded(_parts(path)[-1])].append(path)
        return dict(by_name)

    def match(self, row: IncomingLabel) -> str | None:
        """The image meant, or None. A path that fits several is an error."""
        tidy = row.path.strip().replace("\\", "/").removeprefix("./")
        for spelling in (row.path, tidy):
            if spelling in self._paths:
                return spelling
        if upload := UPLOAD.search(unquote(tidy)):
            fitting = self._by_upload_name.get(_as_uploaded(loosely(upload[1])), [])
        else:
            address = LOCAL_FILE.search(tidy) or URL.match(tidy)
            fitting = self._fitting(_parts(unquote(address[1]) if address else row.path))
        if len(fitting) > 1:
            raise InputError(
                f"{row.origin}: {row.path!r} fits both {fitting[0]!r} and {fitting[1]!r}. "
                "Give its path within the image folder."
            )
        return fitting[0] if fitting else None

    def _fitting(self, parts: tuple[str, ...]) -> list[str]:
        fitting = self._whole(parts) or self._by_ending.get(parts, [])
        # A longer path counts only if it passes through a folder named like this one: another
        # camera's IMG_0001.JPG is not ours.
        for place, part in enumerate(parts):
            if not fitting and part == self._folder_name:
                fitting = self._whole(parts[place + 1 :])
        return fitting or self._by_stem.get(parts, [])

    def _whole(self, parts: tuple[str, ...]) -> list[str]:
        return [path for path in self._by_ending.get(parts, []) if _parts(path) == parts]


def _parts(path: str) -> tuple[str, ...]:
    return tuple(
        part for part in re.split(r"[\\/]", loosely(path.strip())) if part not in ("", ".")
    )


def _as_uploaded(name: str) -> str:
    """What is left of a file's name once Label Studio has stored it."""
    return re.sub(r"[^-\w.]", "", name.strip().replace(" ", "_"))
