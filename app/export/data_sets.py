"""Choosing what goes into an export, and saying so on its card."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import numpy as np

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.quality.statements import of_acceptances, of_accuracy
from fieldmark.store.errors import InputError
from fieldmark.store.formats.card import data_card
from fieldmark.store.formats.data_set import DataSet, plain
from fieldmark.store.formats.exporting import check_destination, write_export
from fieldmark.store.labels.state import LabelState
from fieldmark.store.records import Prediction, Source

if TYPE_CHECKING:
    from fieldmark.app.project import Project


@dataclass(frozen=True)
class ExportOptions:
    sources: Sequence[str] = ("expert", "imported", "accepted")
    include_predicted: bool = False
    min_confidence: float = 0
    """For accepted and predicted labels."""
    soft_labels: bool = False
    embeddings: bool = False
    split: Sequence[float] = ()
    """The sizes of train, val and test, in any unit."""
    group_by: str | None = None
    """'folder', or an imported column."""
    seed: int = 0
    link: bool = False

    def __post_init__(self) -> None:
        if strange := set(self.sources) - set(get_args(Source)):
            raise InputError(
                f"The source {min(strange)!r} is none of {', '.join(get_args(Source))}."
            )
        if not 0 <= self.min_confidence <= 1:
            raise InputError(
                f"The confidence floor must be from 0 to 1, not {self.min_confidence}."
            )
        sizes = self.split
        if sizes and not (len(sizes) == 3 and sizes[0] > 0 and all(0 <= n < np.inf for n in sizes)):
            raise InputError("A split is three sizes, for train, val and test, such as 80,10,10.")
        if self.group_by and not sizes:
            raise InputError("Grouping is for a split. Ask for one too, such as --split 80,10,10.")

    @property
    def wanted(self) -> set[str]:
        return {*self.sources, *["predicted"] * self.include_predicted}

    @property
    def needs_model(self) -> bool:
        return "predicted" in self.wanted or self.soft_labels


def export(
    project: "Project",
    out: Path,
    format_name: str | None,
    options: ExportOptions,
    *,
    overwrite: bool,
) -> int:
    format = check_destination(project.store, out, format_name, overwrite=overwrite)
    if options.link and format.suffix:
        raise InputError(f"Links are for formats with images in them, not for {format.suffix}.")
    if not project.has_worker:
        # A table of labels can be written while the images' disk is away.
        with nullcontext() if not format.suffix else suppress(InputError):
            project.scan()
        if options.needs_model or options.embeddings or options.split:
            project.index()
        if options.needs_model:
            project.current_advice()
    elif (options.embeddings or options.split) and (now := project.status()).embedded < now.images:
        raise InputError("A split or embeddings need every image to be ready. Try again then.")
    data, remarks = _assemble(project, options, with_images=not format.suffix)
    checks = [" ".join(of_accuracy(project.accuracy())), *of_acceptances(project.state())]
    write_export(out, format, data, data_card(data, checks + remarks))
    return len(data.rows)


def _assemble(
    project: "Project", options: ExportOptions, *, with_images: bool
) -> tuple[DataSet, list[str]]:
    """The data set, and remarks for its card."""
    store, state, remarks = project.store, project.state(), []
    rows = project.predictions() if "predicted" in options.wanted else labelled(state)
    wanted, floor = options.wanted, options.min_confidence
    rows = [row for row in rows if row.source in wanted and (row.confidence or 0) >= floor]
    if floor:
        remarks.append(f"Model-labelled images under {floor:.0%} confidence are left out.")
    files = store.cache.files_at(row.path for row in rows)
    ids: dict[str, int] = {}
    if options.embeddings:
        embedded = store.cache.embedded(Recipe.of(store.labels).key)
        ids = dict(zip(embedded.paths, embedded.embedding_ids, strict=True))
    if with_images or options.embeddings:
        usable = (
            ids.keys() if options.embeddings else files.keys()
        ) - project.skipped_files().keys()
        if lost := sum(row.path not in usable for row in rows):
            remarks.append(
                f"{lost:,} images are left out, since their files are missing or damaged."
            )
        rows = [row for row in rows if row.path in usable]
    data = DataSet(rows, store.folder, files, state.columns, link=options.link)
    if options.split:
        data = _split(project, data, options, remarks)
    if options.soft_labels:
        data = replace(data, soft_labels=_soft_labels(project, data.rows))
    if options.embeddings and data.rows:
        from fieldmark.app.embedding.vectors import vectors

        recipe = Recipe.of(store.labels)
        found = vectors(store.cache, recipe, [ids[row.path] for row in data.rows])
        data = replace(data, embeddings=found)
        remarks.append(f"Embeddings are from {recipe.backbone}, in the order of the rows.")
        if recipe.earlier:
            remarks.append(
                "That backbone was fine-tuned on this project's labels, so a score measured with "
                "them is too high. For a fair test, undo the fine-tuning and export again."
            )
    return data, remarks


def labelled(state: LabelState) -> list[Prediction]:
    return [
        Prediction(path, d.label, d.confidence, d.status, d.annotator, d.at)
        for path, d in sorted(state.decisions.items())
        if d.status in ("expert", "imported", "accepted")
    ]


def _split(
    project: "Project", data: DataSet, options: ExportOptions, remarks: list[str]
) -> DataSet:
    from fieldmark.store.formats.splitting import NAMES, split

    groups = [*project.duplicates(), *_groups(data, options.group_by)]
    source = "expert" if any(row.source == "expert" for row in data.rows) else "imported"
    testable = {row.path for row in data.rows if row.source == source}
    shares = [size / sum(options.split) for size in options.split]
    parts = split(data.rows, groups, testable=testable, shares=shares, seed=options.seed)
    filled = set(parts.values())
    if empty := [
        name for name, share in zip(NAMES, shares, strict=True) if share and name not in filled
    ]:
        raise InputError(
            f"This split would leave {empty[0]} empty. It needs more experts' labels, "
            "or more groups to choose from."
        )
    remarks.append(
        f"The split is {'/'.join(f'{share:.0%}' for share in shares)} of each class's {source} "
        f"labels, with seed {options.seed}; val and test hold no others. Near-duplicates "
        + (f"and images with the same {options.group_by} " if options.group_by else "")
        + "stay together."
    )
    if dropped := len(data.rows) - len(parts):
        remarks.append(
            f"{dropped:,} other images are left out, since their group is in val or test."
        )
    return replace(data, rows=[row for row in data.rows if row.path in parts], splits=parts)


def _groups(data: DataSet, by: str | None) -> list[list[str]]:
    if not by:
        return []
    names = sorted({name for cells in data.columns.values() for name in cells})
    column = by if by in names else next((n for n in names if plain(n) == plain(by)), None)
    if column is None and by != "folder":
        raise InputError(
            f"There is no column {by!r} to group by, only: {', '.join(['folder', *names])}."
        )
    groups = defaultdict(list)
    for row in data.rows:
        # Images with an empty cell could be of one site or burst, so they stay together too.
        cells = data.columns.get(row.path, {})
        groups[cells.get(column) if column else row.path.rpartition("/")[0]].append(row.path)
    return list(groups.values())


def _soft_labels(project: "Project", rows: Sequence[Prediction]) -> dict[str, dict[str, float]]:
    """A person's label is sure. A model's comes with the other classes that it thinks possible."""
    found = {row.path: {str(row.label): 1.0} for row in rows}
    if advice := project.advice():
        guessed = [row.path for row in rows if row.source in ("accepted", "predicted")]
        found |= advice.soft_labels(guessed)
    return found
