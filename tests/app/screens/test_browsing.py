"""Which images the grid and the Label screen offer."""

import shutil

import grid_pages
from PIL import ExifTags, Image

from fieldmark.app.quality.class_figures import ClassReport
from fieldmark.app.screens.assignments import Assignments
from fieldmark.app.screens.browsing import Filters, next_page
from fieldmark.app.screens.label import Hand, cards


def page(project, **filters):
    return next_page(project.live.advice(), Filters(**filters), without=())


def test_a_class_page_has_its_likeliest_strangers_first(project, truth):
    project.label({path: truth[path] for path in project.next(30)})
    project.train()
    found = page(project, min_confidence=0.01)
    guesses = {p.path: p for p in project.predictions()}
    assert {(guesses[p].label, guesses[p].source) for p in found.paths} == {
        (found.label, "predicted")
    }
    confidences = [guesses[path].confidence for path in found.paths]
    assert confidences == sorted(confidences)
    assert {project.labels()[path] for path in found.examples} == {found.label}

    middle = confidences[len(confidences) // 2]
    doubtful = page(project, label=found.label, max_confidence=middle).paths
    assert doubtful == [path for path in found.paths if guesses[path].confidence <= middle]

    project.editor().label({}, rejected={found.paths[-1]: found.label})
    project.train()
    assert found.label not in [s.label for s in project.suggestions(found.paths[-1], 20)]


def test_a_newcomer_who_follows_the_grid_gets_more_groups_and_few_wrong_guesses(project, truth):
    kinds, right, shown = zip(*grid_pages.follow(project, truth, 9), strict=True)
    assert kinds.count("cluster") > 3 and project.status().classes > 3
    guesses = [(r, n) for kind, r, n in zip(kinds, right, shown, strict=True) if kind == "class"]
    assert sum(n - r for r, n in guesses) < 24


def test_a_cell_of_the_matrix_opens_as_many_images_as_it_says(project, truth):
    project.label({path: truth[path] for path in project.next(16)})
    names, counts = ClassReport(project.live.current()).look_alikes()[0]
    for row, column in ((0, 0), (0, 1), (1, 0)):
        found = page(project, showing="all", label=names[row], mistaken_for=names[column])
        assert found.matching == round(counts[row, column])
    assert round(counts[0, 1] + counts[1, 0]) > 0


def test_what_each_expert_holds_outlasts_a_restart(project):
    def questions(expert):
        hand = Hand(waiting=[], held=[], more=8)
        return {
            card["path"]
            for card in cards(project.live, Assignments(project.store.cache), expert, hand)
        }

    first, second = questions("first"), questions("second")
    assert len(first | second) == 16


def test_filters_by_folder_time_annotator_and_status(project, moths):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:05:06 23:00:00"
    for name in ("site", "site 2"):
        (moths / name).mkdir()
    Image.open(moths / "drawn-moth-001.jpg").save(moths / "site" / "dated.jpg", exif=exif)
    shutil.copy(moths / "drawn-moth-002.jpg", moths / "site 2" / "other.jpg")
    project.index()
    project.editor("one").label({"drawn-moth-003.jpg": "X"})
    project.editor("two").set_aside(["drawn-moth-004.jpg"], "unsure")
    assert page(project, showing="all", folder="site").paths == ["site/dated.jpg"]
    assert page(project, showing="all", taken_to="2024-05-06").paths == ["site/dated.jpg"]
    assert page(project, showing="all", taken_from="2024-05-07").paths == []
    assert page(project, showing="all", annotator="one").paths == ["drawn-moth-003.jpg"]
    assert page(project, showing="unsure").paths == ["drawn-moth-004.jpg"]


def test_skipped_images_come_last_and_other_set_aside_ones_never(project, truth):
    skipped, unsure, unusable = project.next(3)
    for path, status in ((skipped, "skipped"), (unsure, "unsure"), (unusable, "unusable")):
        project.editor().set_aside([path], status)
    asked = project.next(1000)
    assert asked[-1] == skipped
    assert sorted(asked) == sorted(truth.keys() - {unsure, unusable})


def test_a_second_opinion_is_handed_out_while_the_asker_still_holds_the_image(project):
    (path,) = project.next(1)
    assignments = Assignments()
    assignments.hold("first", "label", [path])
    project.editor("first").label({path: "Hawk"}, second_opinion=True)
    assert assignments.questions(project.live.advice(), "second", count=1, pending=set()) == [path]
    assignments.hold("second", "label", [path])
    assert assignments.questions(project.live.advice(), "third", count=1, pending=set()) != [path]
