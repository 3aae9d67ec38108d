"""The Label screen."""

import re

import pytest
from playwright.sync_api import expect


@pytest.fixture
def screen(project, moths, truth, start_app, open_screen):
    project.label({path: truth[path] for path in project.next(30)})
    project.train()
    return open_screen(start_app("label", moths))


def test_every_kind_of_answer_by_keyboard(screen, project):
    page = screen.page
    screen.current()
    second = screen.suggestions.nth(1).inner_text()
    chosen = screen.answer("2")
    third = screen.suggestions.nth(2).inner_text()
    highlighted = screen.answer("ArrowDown", "ArrowDown", "Enter")
    skipped = screen.answer("ArrowRight")
    unusable = screen.answer("Delete")
    screen.current()
    screen.press("Alt+u")
    unsure = screen.answer("Enter", typed="worn wings")
    screen.wait_until_saved()
    decisions = project.store.state.decisions()
    assert (decisions[chosen].label, decisions[highlighted].label) == (second, third)
    statuses = [decisions[path].status for path in (skipped, unusable, unsure)]
    assert statuses == ["skipped", "unusable", "unsure"]
    assert decisions[unsure].note == "worn wings"

    # Going back shows the earlier answer, and a new one replaces it.
    following = screen.current()
    screen.press("ArrowLeft")
    expect(screen.part("notices")).to_contain_text("Now: Unsure")
    assert screen.name("Oddity") == unsure
    assert screen.current() == following

    screen.press("Control+z", "Control+z", "Control+z")
    expect(screen.image).to_have_attribute("data-path", unusable)
    assert not {unsure, unusable} & project.store.state.decisions().keys()
    assert not project.store.state.classes().get("Oddity")
    screen.press("Control+Shift+z")
    expect(screen.part("message")).to_have_text(f"Redid marking {unusable} as not usable")
    assert project.store.state.decisions()[unusable].status == "unusable"

    screen.press("?")
    expect(page.get_by_text("Choose that suggestion")).to_be_visible()
    before = project.store.log.revision()
    screen.press("1", "Escape", "]")
    expect(screen.tiles.first).to_be_visible()
    screen.press("1")
    screen.wait_until_saved()
    assert project.store.log.revision() == before


def test_fast_keys_land_on_what_was_shown_and_suggestions_hold_still(screen, project, truth):
    page = screen.page
    screen.current()
    choices = page.locator(".choice")
    shown = choices.all_text_contents()
    assert len(shown) == 9
    others = [path for path in truth if path not in project.labels() and path != screen.current()]
    project.label(dict.fromkeys(others[:20], "Upstart"))
    expect(page.get_by_test_id("model")).to_contain_text("50 labels")
    page.wait_for_timeout(500)
    assert choices.all_text_contents() == shown

    page.evaluate("""() => {
        window.seen = {};
        addEventListener("keydown", () => {
            const image = document.querySelector("[data-testid=current-image]");
            const first = document.querySelector("[data-part=suggestions] .name");
            seen[image.dataset.path] = first.innerText;
        }, true);
    }""")
    before = project.labels()
    for _ in range(40):
        screen.press("1")
        page.wait_for_timeout(100)
    screen.wait_until_saved()
    given = project.labels().items() - before.items()
    assert len(given) > 20
    assert given <= page.evaluate("seen").items()


def test_zoom_compare_and_why(screen):
    screen.current()
    layer = screen.part("viewer").locator(".layer")
    screen.press("+", "+")
    expect(screen.image).to_have_attribute("src", re.compile("/full"))
    zoomed = layer.bounding_box()
    assert zoomed["width"] > 2 * screen.part("viewer").bounding_box()["width"]
    screen.press("Shift+ArrowLeft")
    assert layer.bounding_box()["x"] > zoomed["x"]

    screen.press("Escape", "Alt+c")
    expect(screen.part("comparisonCaption")).to_contain_text(screen.suggestions.first.inner_text())
    screen.press("Escape", "Alt+r")
    rival = screen.suggestions.nth(1).inner_text()
    expect(screen.part("caption")).to_contain_text(f"rather than {rival}")
    expect(screen.part("saliency")).to_be_visible()
    screen.answer("1")
    expect(screen.part("saliency")).to_have_count(0)


def test_finding_classes_and_showing_names_as_text(screen, project, tmp_path):
    page = screen.page
    names = [f"Taxon {number}" for number in range(1000)] + [
        "Black-throated Blue Warbler",
        "Étoile",
    ]
    (tmp_path / "list.txt").write_text("\n".join(names), encoding="utf-8")
    project.editor().load_classes(tmp_path / "list.txt")
    screen.current()
    page.wait_for_timeout(2000)
    markup = "x<img src=x onerror=boom()>${boom()}{{boom}}"
    expected = {
        screen.name("btbw"): "Black-throated Blue Warbler",
        screen.name("eto"): "Étoile",
        screen.name("t 742"): "Taxon 742",
        screen.answer("Shift+Enter", typed="Tax"): "Tax",
        screen.name(markup): markup,
    }
    screen.wait_until_saved()
    assert expected.items() <= project.labels().items()
    for name in ("Confidence", "Data"):
        screen.go_to(name)
        expect(page.get_by_text(markup, exact=True).locator("visible=true")).to_have_count(1)
