"""Choosing what goes into an export, and saying so on its card."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from fieldmark.app import quality
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.embedding.vectors import vectors
from fieldmark.app.export import field_work
from fieldmark.app.export.rows import labelled, predictions
from fieldmark.app.model.freshness import is_all_embedded
from fieldmark.app.model.live import Live
from fieldmark.app.quality.accuracy import accuracy
from fieldmark.app.quality.statements import of_acceptances, of_accuracy
from fieldmark.store import formats
from fieldmark.store.errors import FolderAwayError, InputError
from fieldmark.store.formats.card import data_card
from fieldmark.store.formats.data_set import DataSet, plain
from fieldmark.store.formats.detection.detection_sets import Omitted
from fieldmark.store.formats.exporting import Format, check_destination, write_export
from fieldmark.store.records import TRUSTED, Prediction, Source, folder_of
from fieldmark.store.words import counted

NAMED = 5
MISSING = "Labelled images left out, since their files are missing, damaged or replaced"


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
    event_gap: float | None = None
    """The minutes between independent events."""
    deployments: str | Path | None = None

    @classmethod
    def given(cls, options: Mapping[str, Any]) -> "ExportOptions":
        if strange := options.keys() - (names := [field.name for field in fields(cls)]):
            raise InputError(f"There is no option {min(strange)!r}, only {', '.join(names)}.")
        return cls(**options)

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
            raise InputError("Grouping is for a split. Give val and test a share too.")

    @property
    def wanted(self) -> set[str]:
        return {*self.sources, *["predicted"] * self.include_predicted}

    @property
    def needs_model(self) -> bool:
        return "predicted" in self.wanted or self.soft_labels


def export(
    live: Live,
    out: Path,
    format_name: str | None,
    options: ExportOptions,
    notify: Callable[[str], object],
    *,
    overwrite: bool,
) -> int:
    store = live.store
    more = field_work.formats(store, format_name, vars(options))
    format = check_destination(store, out, format_name, overwrite=overwrite, more=more)
    if options.link and format.suffix:
        raise InputError(f"Links are for formats with images in them, not for {format.suffix}.")
    # A table of labels can be written while the images' disk is away.
    with nullcontext() if not format.suffix else suppress(FolderAwayError):
        store.scan()
    if not live.has_worker and (options.needs_model or options.embeddings or options.split):
        live.index()
    if (options.embeddings or options.split) and not is_all_embedded(store):
        raise InputError("A split or embeddings need every image to be ready. Try again then.")
    if options.needs_model:
        live.current()
    data, remarks, left_out = _assemble(live, options, format)
    data = format.arranged(data)
    checks = [" ".join(of_accuracy(accuracy(store))), *of_acceptances(store)]
    remarks += field_work.choices(format_name, options.event_gap) + (told := format.remarks(data))
    write_export(out, format, data, data_card(data, checks + remarks + _lost(left_out, None)))
    for remark in told + _lost(left_out, NAMED):
        notify(remark)
    return len(data.rows)


def _lost(left_out: Omitted, named: int | None) -> list[str]:
    return [
        f"{reason}: {len(paths):,} ({', '.join(paths[:named])}"
        f"{', and others that the data card names' * (len(paths[:named]) < len(paths))})."
        for reason, paths in left_out.items()
        if paths
    ]


def _chosen(live: Live, options: ExportOptions) -> DataSet:
    store, wanted = live.store, options.wanted
    rows = predictions(live) if "predicted" in wanted else labelled(store)
    boxes = store.state.boxes()
    return DataSet(
        [r for r in rows if r.source in wanted and (r.confidence or 0) >= options.min_confidence],
        store.folder,
        store.cache.files(),
        store.state.columns(),
        link=options.link,
        known_classes={known.name: known for known in store.state.classes()},
        boxes=boxes,
        frame_labels={p: d.label for p, d in store.state.decisions(boxes).items() if d.label},
        bursts=store.cache.bursts(),
    )


def _assemble(
    live: Live, options: ExportOptions, format: Format
) -> tuple[DataSet, list[str], Omitted]:
    """The data set, remarks for its card, and the frames that cannot be in it."""
    store, data, remarks = live.store, _chosen(live, options), []
    if floor := options.min_confidence:
        remarks.append(f"Model-labelled images under {floor:.0%} confidence are left out.")
    omitted = format.omitted(data) if format.omitted else {}
    is_by_frame, unusable = bool(format.omitted and data.boxes), set[str]()
    if is_by_frame or not format.suffix or options.embeddings:
        unusable = {*data.frames, *data.boxes} - (data.files.keys() - store.cache.problems().keys())
    replaced = (
        o.picture.path for o in store.state.replaced() if o.decision.status in options.wanted
    )
    left_out = {MISSING: sorted({*replaced, *(unusable & data.frames.keys())}), **omitted}
    data = data.without(unusable.union(*omitted.values()))
    if is_by_frame and any(row.box and data.is_nothing(row.label) for row in data.rows):
        remarks.append('Boxes around "nothing here" are counted on this card, but not written.')
    if options.split:
        data = _split(live, data, options, remarks, is_by_frame=is_by_frame)
    if options.soft_labels:
        data = replace(data, soft_labels=_soft_labels(live, data.rows))
    if options.embeddings and data.rows:
        recipe = Recipe.of(store)
        embedded = store.cache.embedded(recipe.key)
        ids = dict(zip(embedded.items, embedded.embedding_ids, strict=True))
        found = vectors(store.cache, recipe, [ids[row.item] for row in data.rows])
        data = replace(data, embeddings=found)
        remarks.append(f"Embeddings are from {recipe.backbone}, in the order of the rows.")
        if recipe.earlier:
            remarks.append(
                "That backbone was fine-tuned on this project's labels, so a score measured with "
                "them is too high. For a fair test, undo the fine-tuning and export again."
            )
    return data, remarks, left_out


def _split(
    live: Live, data: DataSet, options: ExportOptions, remarks: list[str], *, is_by_frame: bool
) -> DataSet:
    # No guess is held out, and such a format cannot hold out the rest of its frame without it.
    guessed = {row.path for row in data.rows if is_by_frame and row.source not in TRUSTED}
    alike = quality.surveys.awaited(live, "duplicates")
    groups = quality.reviewing.not_told_apart(live.store, alike) + _groups(data, options.group_by)
    groups += _by_key(data.bursts)
    shares = [size / sum(options.split) for size in options.split]
    contents = {path: file.hash for path, file in data.files.items()}
    parts = formats.splitting.lasting_split(
        live.store.directory / "splits",
        [replace(row, source="accepted") if row.path in guessed else row for row in data.rows],
        groups,
        shares=shares,
        seed=options.seed,
        group_by=options.group_by,
        contents=contents,
    )
    filled = set(parts.values())
    if empty := [
        name
        for name, share in zip(formats.splitting.NAMES, shares, strict=True)
        if share and name not in filled
    ]:
        raise InputError(
            f"This split would leave {empty[0]} empty. It needs more experts' labels, "
            "or more groups to choose from."
        )
    remarks.append(
        f"The split was asked for as {'/'.join(f'{share:.0%}' for share in shares)} of each class, "
        f"with seed {options.seed}. Val and test hold no model-labelled image. Near-duplicates "
        + (f"and images with the same {options.group_by} " if options.group_by else "")
        + "stay together."
    )
    if data.bursts or data.boxes:
        remarks.append("So do the frames of a burst and the boxes of a frame.")
    if dropped := len(data.rows) - len(parts):
        others = counted(dropped, "other label is", "other labels are")
        remarks.append(f"{others} left out, for being in a group that is in val or test.")
    return replace(data, rows=[row for row in data.rows if row.item in parts], splits=parts)


def _groups(data: DataSet, by: str | None) -> list[list[str]]:
    if not by:
        return []
    names = sorted({name for cells in data.columns.values() for name in cells})
    column = by if by in names else next((n for n in names if plain(n) == plain(by)), None)
    if column is None and by != "folder":
        raise InputError(
            f"There is no column {by!r} to group by, only: {', '.join(['folder', *names])}."
        )
    # Images with an empty cell could be of one site or burst, so they stay together too.
    return _by_key(
        {
            row.item: data.cells(row).get(column) if column else folder_of(row.path)
            for row in data.rows
        }
    )


def _by_key(keys: Mapping[str, str | None]) -> list[list[str]]:
    groups = defaultdict(list)
    for item, key in keys.items():
        groups[key].append(item)
    return list(groups.values())


def _soft_labels(live: Live, rows: Sequence[Prediction]) -> dict[str, dict[str, float]]:
    """A person's label is sure. A model's comes with the other classes that it thinks possible."""
    found = {row.item: {str(row.label): 1.0} for row in rows}
    if advice := live.advice():
        guessed = [row.item for row in rows if row.source in ("accepted", "predicted")]
        found |= advice.soft_labels(guessed)
    return found
