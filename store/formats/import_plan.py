"""What an import would change and leave out, and how that is told."""

from dataclasses import dataclass, field

from fieldmark.store.boxes import spoken
from fieldmark.store.records import (
    Change,
)
from fieldmark.store.words import counted, tallied

NO_LABELS = "It has no labels, so only its columns are imported."
DETECTED = "What the detector called a box is kept with it, but is not a label."


@dataclass
class ImportPlan:
    changes: list[Change] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    blank: list[str] = field(default_factory=list)
    several: list[str] = field(default_factory=list)
    columns: list[Change] = field(default_factory=list)
    column_names: list[str] = field(default_factory=list)
    new_classes: list[str] = field(default_factory=list)
    has_labels: bool = True
    boxes: list[Change] = field(default_factory=list)
    """The new ones, labelled or not."""
    class_edits: list[Change] = field(default_factory=list)
    known_boxes: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    points: list[str] = field(default_factory=list)
    whole: list[str] = field(default_factory=list)
    has_boxes: bool = False
    min_score: float | None = None
    """None unless the source has a detector's scores."""
    weak: int = 0

    @property
    def has_news(self) -> bool:
        return bool(self.changes or self.boxes or self.columns)

    def summary(self) -> str:
        """Such as '3 boxes and 2 labels'."""
        tells_boxes = bool(self.boxes) or (self.has_boxes and not self.has_news)
        parts = [counted(len(self.boxes), "box", "boxes")] * tells_boxes
        if self.changes or not (self.has_boxes or self.columns):
            parts.append(counted(len(self.changes), "label"))
        if frames := {change.file.path for change in self.columns if change.file}:
            parts.append(f"the columns of {counted(len(frames), 'image')}")
        return " and ".join(parts)

    def remarks(self) -> list[str]:
        """One line for each kind of row that was not simply added."""
        items = {
            "Already labelled the same": self.unchanged,
            "Boxes that the project has already": self.known_boxes,
            "Boxes of no size, kept as one pixel": self.points,
            "Kept as whole images, because they have no box there": self.whole,
            "Replacing an earlier imported or accepted label": self.replaced,
            "Left out, because the project says something else, which is kept": self.conflicts,
            "Left out, because an expert has deleted or moved them": self.removed,
            "Left out, because they are a model's guesses": self.guesses,
            "Left out, because they are not in this project": self.unknown,
            "Left unlabelled, because they have no label there": self.blank * self.has_labels,
            "Left unlabelled, because they have several classes there": self.several,
        }
        names = {"New classes": self.new_classes, "Columns kept with the images": self.column_names}
        first = [NO_LABELS] * (not self.has_labels and not self.has_boxes)
        if self.min_score is not None:
            weak = counted(self.weak, "detection")
            first += [f"Left out, for a score under {self.min_score:g}: {weak}.", DETECTED]
        return first + tallied(names | {kind: [*map(spoken, own)] for kind, own in items.items()})
