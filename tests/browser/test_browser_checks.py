"""Checking, accepting and reviewing in a browser."""

import re

from PIL import Image
from playwright.sync_api import expect


def test_check_accuracy_then_accept_and_revoke(taught, truth, start_app, open_screen):
    guessed = {p.path: p.label for p in taught.predictions()}
    screen = open_screen(start_app("label", taught.store.folder.root))
    page = screen.page
    expect(screen.suggestions.first).to_be_visible()
    screen.go_to("Confidence")
    expect(page.get_by_test_id("accuracy")).to_have_text("Accuracy is not yet measured.")
    page.get_by_label("random images").fill("8")
    page.get_by_role("button", name="Check accuracy").click()
    expect(screen.part("notices")).to_contain_text("Checking accuracy: 0 of 8")
    sample = list(taught.store.checks.awaited())
    assert screen.answer("ArrowRight") == sample[0]
    for path in sample[1:]:
        expect(screen.suggestions).to_have_count(0)
        assert screen.name(truth[screen.current()]) == path
    page.get_by_role("button", name="See the result").click()
    right = sum(guessed[path] == truth[path] for path in sample[1:]) / 8
    expect(page.get_by_test_id("accuracy")).to_contain_text(
        f"{right:.1%} of the guesses were right"
    )

    critical = page.get_by_role("checkbox", name=f"{truth[sample[0]]} is critical")
    critical.click()
    expect(critical).to_be_checked()
    page.get_by_label("At most").fill("45")
    expect(page.get_by_test_id("proposal")).to_contain_text(re.compile(r"About \d+ checks"))
    page.get_by_role("button", name="Start checking").click()
    expect(screen.part("notices")).to_contain_text("Checking guesses to accept")
    while taught.store.checks.current():
        screen.name(truth[screen.current()])
        screen.wait_until_saved()
    accepted = taught.status().accepted
    expect(screen.part("endedText")).to_have_text(f"Passed: {accepted} guesses accepted.")
    screen.go_to("Confidence")
    expect(page.get_by_test_id("acceptances")).to_contain_text(
        re.compile(f"of them (is|are) {truth[sample[0]]}")
    )
    page.get_by_role("button", name=f"Revoke {accepted} accepted").click()
    expect(page.get_by_test_id("acceptances")).to_be_empty()
    assert taught.status().accepted == 0


def test_review_and_files_that_change_meanwhile(project, moths, truth, start_app, open_screen):
    wrong, disputed, edited, moved, copied, alike, blurred, *unsure = list(truth)[:20]
    for original, copy in ((copied, "kept.png"), (alike, "other.png")):
        Image.open(moths / original).save(moths / copy)
    stranger = next(name for name in truth.values() if name.split()[0] != truth[wrong].split()[0])
    project.editor("one").label(
        dict(list(truth.items())[:120]) | {wrong: stranger, disputed: "<i>"}
    )
    project.editor("two").label({disputed: truth[disputed]})
    screen = open_screen(start_app("label", moths))
    page = screen.page
    screen.go_to("Review")
    case = page.get_by_test_id("suspect").filter(has_text=wrong)
    case.get_by_role("button", name=f"Enlarge {wrong}").press("Enter")
    expect(page.locator("dialog[open] figcaption")).to_have_text(wrong)
    screen.press("Escape")
    case.get_by_role("button", name="Change to").click()
    expect(case).to_have_count(0)
    assert project.labels()[wrong].split()[0] == truth[wrong].split()[0]
    page.get_by_test_id("dispute").get_by_text("one: <i>").get_by_role("button").click()
    expect(page.get_by_test_id("dispute")).to_have_count(0)
    assert project.labels()[disputed] == "<i>"

    project.editor("one").label({blurred: truth[blurred]}, second_opinion=True)
    project.editor("two").set_aside([blurred], "unusable")
    project.editor("one").set_aside(unsure, "unsure")
    Image.open(moths / edited).rotate(90).save(moths / edited)
    (moths / moved).rename(moths / "moved.jpg")
    (moths / "twin.jpg").write_bytes((moths / wrong).read_bytes())
    expect(page.get_by_test_id("duplicates").first).to_contain_text("2 identical files")
    expect(page.get_by_test_id("replaced")).to_contain_text(f"{edited} was labelled")
    assert edited not in project.labels()
    page.get_by_role("button", name="Same picture").click()
    expect(page.get_by_test_id("replaced")).to_have_count(0)
    assert [project.labels()[path] for path in ("moved.jpg", edited)] == [
        truth[moved],
        truth[edited],
    ]

    groups = page.get_by_test_id("duplicates")
    groups.filter(has_text="twin.jpg").get_by_role("button", name="All are").click()
    expect(groups.filter(has_text="twin.jpg")).to_have_count(0)
    assert project.labels()["twin.jpg"] == project.labels()[wrong]
    for name, answer in (("kept.png", "Keep this one"), ("other.png", "Not duplicates")):
        groups.filter(has_text=name).get_by_role("button", name=answer).last.press("Enter")
        expect(groups.filter(has_text=name)).to_have_count(0)
    assert list(project.store.state.with_status("unusable")) == [copied]
    assert project.labels()["kept.png"] == truth[copied]
    screen.part("undo").click()
    expect(screen.part("message")).to_have_text("Undid saying that 2 images are not duplicates")
    expect(groups.filter(has_text="other.png")).to_have_count(1)

    page.get_by_test_id("dispute").get_by_text("not usable").get_by_role("button").press("Enter")
    expect(page.get_by_test_id("dispute")).to_have_count(0)
    for left in range(len(unsure), 0, -1):
        expect(page.get_by_role("heading", name=re.compile(rf"Unsure: {left}\b"))).to_be_visible()
        page.get_by_role("button", name="Not usable").first.press("Enter")
    expect(page.get_by_test_id("unsure")).to_have_count(0)
    assert project.store.state.with_status("unusable").keys() == {copied, blurred, *unsure}


def test_subfolders_are_offered_and_images_dropped(tmp_path, make_images, start_app, open_screen):
    folder = make_images(tmp_path / "sorted", "Jay/1.png", "Jay/2.png", "Crow/1.png", "new.png")
    dropped = (folder / "new.png").rename(tmp_path / "new.png")
    screen = open_screen(start_app("label", folder))
    page = screen.page
    page.get_by_role("button", name="Preview them as labels").click()
    expect(page.get_by_text("New classes: 2 (Crow, Jay)")).to_be_visible()
    expect(page.get_by_test_id("counts")).to_have_text("0 of 3 labelled")
    page.get_by_role("button", name="Import", exact=True).click()
    page.locator("#drop-zone input[type=file]").set_input_files(dropped)
    expect(page.get_by_test_id("counts")).to_have_text("3 of 4 labelled")
    assert (folder / "added/new.png").read_bytes() == dropped.read_bytes()
