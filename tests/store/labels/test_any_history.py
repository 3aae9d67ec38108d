"""Several people answer, undo, import, edit classes and move files, against a plain model."""

import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from PIL import Image, PngImagePlugin

from fieldmark.app import Project
from fieldmark.store.labels import deriving

PATHS = [f"{number}.png" for number in range(5)]
people, paths = st.sampled_from(["one", "two", "three"]), st.sampled_from(PATHS)
names = st.sampled_from("WXYZ")


class Reference:
    """Every step that anybody took, replayed in full. Pictures and classes are numbers."""

    def __init__(self):
        self.steps, self.undone, self.first_names = [], set(), []
        self.done, self.to_redo = ({name: [] for name in ("one", "two", "three")} for _ in "12")

    def take(self, person, *events):
        if events:
            self.done[person].append(len(self.steps))
            self.to_redo[person].clear()
            self.steps.append(events)

    def step(self, person, *, back):
        source, target = (self.done, self.to_redo)[:: 1 if back else -1]
        if has_step := bool(source[person]):
            target[person].append(source[person].pop())
            self.undone ^= {target[person][-1]}
        return has_step

    def events(self):
        return [e for n, step in enumerate(self.steps) if n not in self.undone for e in step]

    def classes(self):
        """The name that each class in use goes by now, and the classes that are themselves."""
        used = {own for _, _, own, _ in self.events() if own is not None}
        used |= {into for kind, _, _, into in self.events() if kind == "merge"}
        called, now = dict(enumerate(self.first_names)), {own: own for own in sorted(used)}
        for kind, _, own, more in self.events():
            if kind == "rename" and now[own] == own:
                called[own] = more
            elif kind == "delete" and now[own] == own:
                now = {c: None if n == own else n for c, n in now.items()}
            elif kind == "merge" and now[own] == own and now[more] is not None:
                now = {c: now[more] if n == own else n for c, n in now.items()}
        return {c: called.get(n) for c, n in now.items()}, [c for c, n in now.items() if c == n]

    def called(self, name):
        called, own = self.classes()
        return [c for c in own if called[c] == name]

    def class_for(self, name):
        if live := self.called(name):
            return live[0]
        used = self.classes()[0]
        for own, first in enumerate(self.first_names):
            if first == name and own not in used:
                return own
        self.first_names.append(name)
        return len(self.first_names) - 1

    def decisions(self):
        called, found = self.classes()[0], {}
        for kind, picture, own, person in self.events():
            is_persons = found.get(picture, [None])[0] in ("expert", "unusable")
            if picture is not None and not (kind == "imported" and is_persons):
                found[picture] = (kind, called.get(own), person)
                if own is not None and called[own] is None:
                    del found[picture]
        return found


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(), "photos")
        self.root.mkdir()
        self.reference, self.files, self.drawn, self.tags = Reference(), {}, 0, 0
        for path in PATHS[:4]:
            self.write(path, self.new_picture())
        self.project = Project.open(self.root)

    def teardown(self):
        self.project.close()
        shutil.rmtree(self.root.parent)

    def new_picture(self):
        self.drawn += 1
        return self.drawn

    def write(self, path, picture):
        """Each time with other tags, so that only its pixels tell the picture."""
        self.files[path], self.tags, tags = picture, self.tags + 1, PngImagePlugin.PngInfo()
        tags.add_text("Keywords", str(self.tags))
        pixels = np.random.default_rng(picture).integers(0, 256, (4, 4, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(self.root / path, pnginfo=tags)

    @rule(person=people, labels=st.dictionaries(paths, names, min_size=1))
    def label(self, person, labels):
        labels = {path: name for path, name in labels.items() if path in self.files}
        self.project.editor(person).label(labels)
        own = {name: self.reference.class_for(name) for name in labels.values()}
        self.reference.take(
            person, *(("expert", self.files[p], own[n], person) for p, n in labels.items())
        )

    @rule(person=people, path=paths, status=st.sampled_from(["unsure", "unusable"]))
    def set_aside(self, person, path, status):
        if path in self.files:
            self.project.editor(person).set_aside([path], status)
            self.reference.take(person, (status, self.files[path], None, person))

    @rule(person=people, path=paths, name=names)
    def import_a_row(self, person, path, name):
        if path in self.files:
            (table := self.root.parent / "in.csv").write_text(f"path,label\n{path},{name}\n")
            self.project.import_labels(table, annotator=person)
            status, label, _ = self.reference.decisions().get(self.files[path], [None] * 3)
            if status not in ("expert", "unusable") and label != name:
                self.reference.take(
                    person, ("imported", self.files[path], self.reference.class_for(name), person)
                )

    @rule(person=people, name=names, other=names, delete=st.booleans())
    def edit_a_class(self, person, name, other, delete):
        editor, (own, *twins) = self.project.editor(person), self.reference.called(name) or [None]
        if own is None or name == other:
            return
        if delete:
            editor.delete_class(name)
            edit = ("delete", None, own, None)
        elif into := self.reference.called(other):
            editor.merge_class(name, into=other)
            edit = ("merge", None, own, into[0])
        else:
            editor.edit_class(name, new_name=other)
            edit = ("rename", None, own, other)
        self.reference.take(person, *(("merge", None, twin, own) for twin in twins), edit)

    @precondition(lambda self: self.reference.steps)
    @rule(person=people, moves=st.lists(st.booleans(), min_size=1, max_size=3))
    def undo_and_redo(self, person, moves):
        for back in moves:
            editor = self.project.editor(person)
            assert bool(editor.undo() if back else editor.redo()) == self.reference.step(
                person, back=back
            )

    @rule(order=st.permutations(PATHS))
    def rename_every_file(self, order):
        for path in self.files:
            (self.root / path).rename(self.root / f"{path}.moving")
        for old, new in zip(self.files, order, strict=False):
            (self.root / f"{old}.moving").rename(self.root / new)
        self.files = dict(zip(order, self.files.values(), strict=False))

    @rule(path=paths, to=paths)
    def tag_and_move(self, path, to):
        if path in self.files:
            (self.root / path).unlink()
            self.write(to, self.files.pop(path))

    @rule(path=paths)
    def copy_a_new_picture_over(self, path):
        self.write(path, self.new_picture())

    @rule()
    def reopen_without_the_cache(self):
        self.project.close()
        (self.root / ".fieldmark/cache.db").unlink()
        self.project = Project.open(self.root)

    @invariant()
    def each_file_has_its_pictures_decision(self):
        self.project.scan()
        state, expected = self.project.store.state, self.reference.decisions()
        stored = {p: (d.status, d.label, d.annotator) for p, d in state.decisions().items()}
        assert [stored.get(path) for path in self.files] == [
            expected.get(p) for p in self.files.values()
        ]
        assert Counter(stored.values()) <= Counter(expected.values())
        assert {own.name for own in state.classes()} == {*self.reference.classes()[0].values()} - {
            None
        }
        assert self.project.status().labelled == len(self.project.labels())

    @invariant()
    def the_state_is_what_the_log_adds_up_to(self):
        def tables():
            items = f"SELECT {', '.join(deriving.ITEM_COLUMNS)} FROM items"
            return [db.rows(sql) for sql in (items, "SELECT * FROM classes", "SELECT * FROM steps")]

        db = self.project.store.labels_file
        with db.transaction():
            kept, counts = tables(), self.project.store.state.counts()
            db.run(f"UPDATE items SET {' = NULL, '.join(deriving.ITEM_COLUMNS)} = NULL")
            db.run("UPDATE classes SET name = NULL, stands_for = NULL, is_used = 0")
            deriving.rebuild(db)
            assert (tables(), self.project.store.state.counts()) == (kept, counts)


TestHistory = History.TestCase
TestHistory.settings = settings(max_examples=40, stateful_step_count=40)
