"""Doubtful labels, duplicates, disputes, and the report that lists them."""

import re
import shutil

import pytest
from PIL import Image

from fieldmark.app import FieldmarkError
from fieldmark.app.quality import reviewing


def test_swapped_labels_come_first_until_they_are_confirmed(project, truth):
    names = sorted({*truth.values()})
    # Neighbours in this order are look-alikes of one genus.
    swapped = {path: names[names.index(truth[path]) ^ 1] for path in list(truth)[:6]}
    project.label(truth | swapped)
    found = project.suspect_labels()
    caught = [(s.path, s.rival) in truth.items() and s.path in swapped for s in found]
    assert all(caught[:3]) and sum(caught) >= 5 and len(found) < 10
    project.editor().confirm({found[0].path: found[0].label})
    assert found[0].path not in [suspect.path for suspect in project.suspect_labels()]


def test_copies_are_found_and_those_with_two_labels_come_first(project, moths):
    shutil.copy(moths / "drawn-moth-001.jpg", moths / "copy.jpg")
    Image.open(moths / "drawn-moth-002.jpg").resize((300, 280)).save(moths / "resized.png")
    project.index()
    project.label({"drawn-moth-002.jpg": "A", "resized.png": "B"})
    found = reviewing.duplicates(project.duplicates(), project.store.state.decisions())
    assert found == [
        (["drawn-moth-002.jpg", "resized.png"], ["A", "B"]),
        (["copy.jpg", "drawn-moth-001.jpg"], []),
    ]
    assert [reviewing.are_identical(d.paths, project.store.cache) for d in found] == [False, True]


def test_verdicts_on_duplicates_follow_the_pictures_and_can_be_undone(project, moths):
    original, editor = "drawn-moth-002.jpg", project.editor()
    Image.open(moths / original).save(moths / "copy.png")
    project.index()
    editor.tell_apart([original, "copy.png"])
    (moths / "copy.png").rename(moths / "moved.png")
    project.index()
    assert project.duplicates() == []
    shutil.copy(moths / original, moths / "third.jpg")
    project.index()
    group = [original, "moved.png", "third.jpg"]
    assert project.duplicates() == [group]
    editor.tell_apart(group)
    assert project.duplicates() == [[original, "third.jpg"]]
    editor.undo()

    editor.label({original: "A"})
    editor.keep_one("moved.png", of=group)
    (moths / "moved.png").rename(moths / "again.png")
    project.index()
    assert project.labels() == {"again.png": "A"}
    assert reviewing.duplicates(project.duplicates(), project.store.state.decisions()) == []
    editor.undo()
    assert project.labels() == {original: "A"}
    assert len(reviewing.duplicates(project.duplicates(), project.store.state.decisions())) == 1


def test_agreement_is_not_changed_by_settling(small):
    paths = small.store.cache.readable_items()[:4]
    small.editor("one").label(dict(zip(paths, "XXYY", strict=True)))
    small.editor("two").label(dict(zip(paths, "XXYX", strict=True)))
    assert [d.dissent for d in small.store.state.decisions().values()] == [None] * 3 + [
        ("one", "expert", "Y")
    ]
    small.editor("three").confirm({paths[3]: "Y"})
    assert not any(decision.dissent for decision in small.store.state.decisions().values())
    assert reviewing.agreement(small.store) == (4, 0.75, 0.5)


@pytest.mark.parametrize("status", ["unsure", "unusable"])
def test_a_second_opinion_disputes_a_label_but_cannot_remove_it(small, status):
    small.editor("one").label({"a.jpg": "X", "a.png": "X"}, second_opinion=True)
    small.editor("two").set_aside(["a.jpg"], status)
    small.editor("two").set_aside(["a.png"], "skipped")
    state = small.store.state
    assert small.labels() == {"a.jpg": "X", "a.png": "X"}
    assert {p: said.dissent for p, said in state.disputed().items()} == {
        "a.jpg": ("two", status, None)
    }
    assert [list(state.referred_to(name)) for name in ("one", "two", "three")] == [
        [],
        [],
        ["a.png"],
    ]
    small.editor("two").set_aside(["a.jpg"], status)
    assert small.labels() == {"a.png": "X"}


def test_the_report_stands_alone_and_keeps_text_as_text(taught, truth, tmp_path):
    out = tmp_path / "report.html"
    taught.label({path: truth[path] for path in taught.audit(50)})
    taught.editor().edit_class(next(iter(truth.values())), new_name="<script>alert(1)</script>")
    taught.editor().set_aside(unsure := taught.next(30), "unsure", note="<b>bold")
    taught.report(out)
    page = out.read_text()
    assert f"{taught.accuracy().estimate:.1%} of the guesses were right" in page
    assert "&lt;script&gt;" in page
    assert all(f">{path}<" in page for path in unsure)
    assert not re.search(r"<script|<button|<b>bold|<link|url\(", page)
    assert {source[:23] for source in re.findall(r'src="([^"]*)', page)} == {
        "data:image/jpeg;base64,"
    }
    assert page.count("<svg") == 2
    with pytest.raises(FieldmarkError, match="already exists"):
        taught.report(out)
