"""The Label screen with bursts and with boxes."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from fieldmark.app import Project
from fieldmark.app.demo import write_camera_sample
from fieldmark.store.boxes import parse_item
from fieldmark.store.bursts import bursts_of


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """Drawn bursts, the first two of them labelled by a simulated expert."""
    folder = tmp_path_factory.mktemp("survey") / "cards"
    animals = write_camera_sample(folder, bursts=7)
    with Project.open(folder) as project:
        project.index()
        bursts = bursts_of(project.store)
        first = list(dict.fromkeys(map(bursts.get, animals)))[:2]
        known = [path for path in animals if bursts[path] in first]
        project.label({path: animals[path][0].species for path in known if animals[path]})
        project.train()
    return folder


@pytest.fixture
def project(survey, tmp_path):
    with Project.open(shutil.copytree(survey, tmp_path / "cards")) as project:
        yield project


@pytest.fixture
def screen(project, tmp_path, start_app, open_screen):
    return open_screen(start_app("label", tmp_path / "cards"))


def strip_of(screen):
    screen.current()
    cells = screen.page.locator(".strip li:visible")
    return dict(
        cells.evaluate_all("all => all.map((li) => [li.dataset.path, li.dataset.standing])")
    )


def take_all_in(screen):
    if "in" in strip_of(screen).values():
        screen.press("Space")
    screen.press("Space")


def test_one_key_labels_what_is_ticked_in_a_burst(screen, project):
    page, before = screen.page, project.labels()
    while list(strip_of(screen).values()).count("settled"):
        screen.answer("ArrowRight")
    take_all_in(screen)
    own = screen.current()
    odd, settled, *rest = [path for path in strip_of(screen) if path != own]
    page.locator(f".strip [data-path='{odd}'] .still").click()
    marks = strip_of(screen)
    assert marks == {own: "own", odd: "out"} | dict.fromkeys([settled, *rest], "in")

    # An answer to a frame that is left out could be meant either way.
    page.locator(f".strip [data-path='{odd}'] .look").click()
    assert screen.answer("1") == odd
    assert (screen.current(), project.labels()) == (own, before)

    # This page hears nothing of a label that is given elsewhere.
    page.route("**/api/cards", lambda route: route.abort())
    project.label({settled: "lynx"})
    first = screen.suggestions.first.inner_text()
    screen.answer("1")
    expect(screen.part("problemText")).to_contain_text(f"{settled} of that burst")
    assert project.labels() == before | {settled: "lynx"} | dict.fromkeys([own, *rest], first)
    page.unroute("**/api/cards")

    assert screen.current() == odd
    screen.answer("`")
    assert not strip_of(screen).keys() & marks.keys()
    screen.wait_until_saved()
    assert project.labels()[odd] == "empty"

    screen.press("Control+z", "Control+z")
    expect(screen.image).to_have_attribute("data-path", own)
    expect(page.locator(f".strip [data-path='{settled}']")).to_contain_text("lynx")
    assert strip_of(screen) == marks | {settled: "settled"}
    assert project.labels() == before | {settled: "lynx"}

    # No key counts until the strip is painted, and a frame that will not load gets no answer.
    held = []
    page.route("**/small", lambda route: held.append(route))
    page.reload()
    expect(screen.image).to_be_visible()
    page.wait_for_function("document.querySelector('[data-testid=current-image]').naturalWidth")
    page.wait_for_timeout(100)
    screen.press("Alt+e")
    page.route("**/small", lambda route: route.abort())
    for route in held:
        route.abort()
    assert project.labels() == before | {settled: "lynx"}
    take_all_in(screen)
    assert "in" in strip_of(screen).values()
    alone = screen.answer("Alt+e")
    screen.wait_until_saved()
    assert project.labels() == before | {settled: "lynx", alone: "empty"}


def test_boxes_are_drawn_moved_deleted_and_undone(screen, project):
    page, frame = screen.page, screen.current()

    def boxes():
        screen.wait_until_saved()
        labels = project.labels()
        named = {parse_item(item): label for item, label in labels.items()}
        own = project.store.state.boxes([frame]).get(frame, ())
        assert page.locator(".box[data-path]:visible").count() == len(own)
        return [
            (*(round(share, 2) for share in box), named.get((frame, box))) for box in sorted(own)
        ]

    def drag(*points):
        sheet, shown = page.locator(".sheet").bounding_box(), screen.current()
        for act, (x, y) in zip((page.mouse.down, page.mouse.up), points, strict=True):
            page.mouse.move(sheet["x"] + x * sheet["width"], sheet["y"] + y * sheet["height"])
            act()
        expect(screen.image).not_to_have_attribute("data-path", shown)
        screen.current()

    def undo(said):
        screen.press("Control+z")
        expect(screen.part("message")).to_have_text(f"Undid {said} a box in {frame}")
        page.wait_for_timeout(50)
        screen.current()

    offered = screen.suggestions.all_inner_texts()
    screen.press("Alt+b")
    expect(page.locator(".sheet")).to_be_visible()
    drag((0.1, 0.1), (0.3, 0.4))
    assert screen.suggestions.all_inner_texts() == offered
    screen.press("2")
    drag((0.8, 0.9), (0.6, 0.5))
    page.keyboard.type("lynx\n")
    fox, lynx = (0.1, 0.1, 0.2, 0.3, offered[1]), (0.6, 0.5, 0.2, 0.4, "lynx")
    assert boxes() == [fox, lynx]

    drag((0.7, 0.7), (0.6, 0.6))
    drag((0.705, 0.6), (0.905, 0.6))
    assert boxes() == [fox, (0.5, 0.4, 0.4, 0.4, "lynx")]
    undo("moving")
    drag((0.2, 0.2), (0.2, 0.2))
    screen.press("Delete")
    assert boxes() == [(0.5, 0.4, 0.2, 0.4, "lynx")]
    screen.current()
    screen.press("Delete")
    assert (boxes(), screen.current()) == ([], frame)
    undo("deleting")
    assert boxes() == [(0.5, 0.4, 0.2, 0.4, "lynx")]

    # While a box is being placed, no key answers.
    screen.answer("Alt+a", *["ArrowLeft"] * 9, "Shift+ArrowRight", "1", "Delete", "Enter")
    (x, _, width, _, label), _ = boxes()
    assert (x + width < 0.5, label) == (True, None)
    undo("adding")
    assert len(boxes()) == 1

    # Passing over a box that was deleted elsewhere does not bring it back.
    drag((0.1, 0.1), (0.2, 0.2))
    screen.wait_until_saved()
    project.editor().remove_boxes([screen.current()])
    expect(screen.part("notices")).to_contain_text("deleted elsewhere")
    screen.answer("ArrowRight")
    screen.wait_until_saved()
    assert len(project.store.state.boxes([frame])[frame]) == 1

    screen.go_to("Grid")
    page.locator("select[name=showing]").select_option("labelled")
    page.locator(".filters select[name=label]").select_option("lynx")
    expect(screen.tiles.first).to_have_attribute("title", re.compile(f"^a box in {frame} · "))
    [box] = [item for item, label in project.labels().items() if label == "lynx"]
    project.editor().set_aside([box], "unsure")
    screen.go_to("Review")
    expect(page.get_by_test_id("unsure").locator("strong")).to_have_text(f"a box in {frame}")
