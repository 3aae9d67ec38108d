"""Ordinary slips and mishaps never store an answer to something unseen, nor pass for saved."""

import json
import re

import pytest
from playwright.sync_api import expect


@pytest.fixture
def screen(project, moths, truth, start_app, open_screen):
    known = dict(list(truth.items())[:90])
    kinds = {name.split()[0]: name for name in known.values()}
    for path in list(known)[:3]:
        known[path] = next(name for kind, name in kinds.items() if kind not in truth[path])
    project.label(known)
    project.train()
    return open_screen(start_app("label", moths))


def double_click(screen, button):
    """Slow enough that something new lies under the second click."""
    box = button.bounding_box()
    screen.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    for count in (1, 2):
        screen.page.mouse.down(click_count=count)
        screen.page.mouse.up(click_count=count)
        screen.page.wait_for_timeout(120)


def test_a_double_press_gives_one_answer(screen, project):
    page, posts = screen.page, []
    page.on("request", lambda request: request.post_data and posts.append(request))

    def answers():
        screen.wait_until_saved()
        sent = [post.post_data_json for post in posts if post.url.endswith("/actions")]
        posts.clear()
        return [action["labels"].keys() for delivery in sent for action in delivery["actions"]]

    path = screen.current()
    double_click(screen, page.locator(".choice").first)
    assert answers() == [{path}]

    screen.go_to("Grid")
    paths = screen.tile_paths()
    screen.press("Enter")
    page.wait_for_timeout(120)
    screen.press("Enter")
    assert answers() == [{*paths}]

    screen.go_to("Review")
    double_click(screen, page.get_by_role("button", name="Change to").first)
    assert len(answers()) == 1

    screen.go_to("Confidence")
    expect(page.get_by_test_id("accuracy")).to_be_visible()
    page.get_by_label("random images").fill("5")
    double_click(screen, page.get_by_role("button", name="Check accuracy"))
    expect(screen.part("notices")).to_contain_text("0 of 5")
    assert sum(post.url.endswith("/checks/audit") for post in posts) == 1


def test_corrections_land_on_the_image_meant(screen, project):
    page = screen.page
    screen.current()
    screen.press("Alt+u")
    unsure = screen.answer("Enter", typed="worn wings")
    screen.press("ArrowLeft")
    assert screen.current() == unsure
    screen.press("Alt+u")
    expect(screen.part("note")).to_have_value("worn wings")
    # In one frame, so that the closed dialog still has the focus.
    screen.part("saveUnsure").evaluate(
        """button => {
            button.click();
            const back = new KeyboardEvent("keydown", { key: "ArrowLeft", bubbles: true });
            document.activeElement.dispatchEvent(back);
        }"""
    )
    assert screen.name("Oddity") == unsure
    screen.wait_until_saved()
    page.reload()
    screen.current()
    screen.press("Control+z")
    expect(screen.image).to_have_attribute("data-path", unsure)
    expect(screen.part("notices")).to_contain_text("Now: Unsure (worn wings)")

    page.wait_for_timeout(1000)
    page.route(re.compile(r"/api/(?!images)|/full"), lambda route: route.abort())
    with page.expect_event("requestfailed", lambda request: "/full" in request.url):
        screen.press("+")
    assert screen.image.evaluate("image => image.naturalWidth") == 320
    screen.answer("1")
    expect(page.get_by_test_id("saved")).to_have_text("⚠ 1 not saved")
    screen.press("Control+z")
    assert screen.current() == unsure
    right = screen.suggestions.nth(1).inner_text()
    screen.answer("2")
    page.unroute_all()
    screen.wait_until_saved()
    assert project.labels()[unsure] == right

    # Only the server knows what this undo takes back, so no answer is taken until it has said.
    following = screen.current()
    page.route("**/api/actions", lambda route: route.abort())
    screen.press("Control+z", "1")
    page.unroute_all()
    expect(screen.image).to_have_attribute("data-path", unsure)
    assert not {unsure, following} & project.labels().keys()


def test_what_is_not_stored_is_never_called_saved(screen, project):
    page, saved = screen.page, screen.page.get_by_test_id("saved")
    spoilt = screen.current()
    green = saved.evaluate("element => getComputedStyle(element).color")

    def spoil(route):
        """The server itself then refuses every delivery that holds this answer."""
        delivery = route.request.post_data_json
        for action in delivery["actions"]:
            if spoilt in action["labels"]:
                action["kind"] = "unknown"
        route.continue_(post_data=json.dumps(delivery))

    page.route("**/api/*", lambda route: route.fulfill(status=401))
    given = [screen.answer("1") for _ in range(3)]
    expect(screen.part("alarm")).to_contain_text(re.compile("login is no longer.*3 unsaved"))
    page.route("**/api/actions", spoil)
    page.unroute("**/api/*")
    expect(saved).to_have_text("⚠ 1 not saved")
    expect(saved).not_to_have_css("color", green)
    expect(screen.part("refused")).to_contain_text(spoilt)
    assert project.labels().keys() & {*given} == {*given[1:]}
    screen.part("dismissRefusals").click()
    screen.wait_until_saved()
