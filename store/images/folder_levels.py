"""Which of the folders in an image's path is its class."""

import re
from collections import defaultdict
from collections.abc import Sequence

from fieldmark.store.choices import ChoiceNeededError, examples
from fieldmark.store.records import ImageFile, folder_of

SPLIT = re.compile(r"(?<![a-z])(train(ing)?|val(id(ation)?)?|test(ing)?|eval)(?![a-z])", re.I)
# Recycle bins and snapshots of network drives, and what people call a pile that is still to do.
NO_CLASS = re.compile(
    r"[#@$]recycle(\.bin)?|recycler|#snapshot|@recently-snapshot|lost\+found|unlabell?ed|unsorted",
    re.IGNORECASE,
)


def folder_levels(files: Sequence[ImageFile]) -> dict[str, dict[str, str]]:
    """For each level ("1" is the top, or the one below train, val and test), each file's folder."""
    folders = {file.path: folder_of(file.path) for file in files if "/" in file.path}
    parts = {folder: folder.split("/") for folder in set(folders.values())}
    parts = {f: names for f, names in parts.items() if not any(map(NO_CLASS.fullmatch, names))}
    parts = _below_splits(parts)
    levels: dict[str, dict[str, str]] = defaultdict(dict)
    for path, folder in folders.items():
        for level, name in enumerate(parts.get(folder, ()), start=1):
            levels[str(level)][path] = name
    return dict(levels)


def level_examples(levels: dict[str, dict[str, str]]) -> dict[str, str]:
    return {level: examples(names.values()) for level, names in levels.items()}


def folder_labels(files: Sequence[ImageFile], level: str | None = None) -> dict[str, str]:
    """Each file's class by path. Where there are several levels, one must be chosen."""
    levels = folder_levels(files)
    if not levels or (not level and len(levels) == 1):
        return levels.get("1", {})
    if level is None or level not in levels:
        offered = level_examples(levels)
        raise ChoiceNeededError(
            "Which level of folders is the class? Choose it as the label column: "
            + " or ".join(f"{number} ({names})" for number, names in offered.items())
            + ".",
            {"label_column": offered},
        )
    return levels[level]


def _below_splits(parts: dict[str, list[str]]) -> dict[str, list[str]]:
    inside: dict[str, set[str]] = defaultdict(set)
    for top, *below in parts.values():
        inside[top].update(below[:1])
    splits = list(filter(SPLIT.search, inside))
    # A lone `train` among other folders may be a class of vehicle.
    if not any(inside[top] for top in splits) or len(splits) < min(len(inside), 2):
        return parts
    # The one folder in `test/images/` is there only because loaders need one.
    classes = max(inside.values(), key=len)
    piles = {top for top, own in inside.items() if len(own) == 1 < len(classes) and own - classes}
    return {folder: below for folder, (top, *below) in parts.items() if top not in piles}
