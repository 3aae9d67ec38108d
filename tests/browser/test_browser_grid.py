"""The Grid, Map and Data screens."""

import re

from playwright.sync_api import expect


def test_name_a_group_confirm_pages_and_undo(project, moths, truth, start_app, open_screen):
    screen = open_screen(start_app("label", moths))
    page = screen.page
    screen.go_to("Grid")
    expect(screen.part("question")).to_have_text("What are these?")
    group = screen.tile_paths()
    screen.tiles.nth(0).click()
    screen.press("Enter")
    page.keyboard.type("Tiger")
    screen.press("Enter")
    expect(screen.part("message")).to_have_text(f"{len(group) - 1} images: Tiger")
    screen.wait_until_saved()
    assert project.labels() == dict.fromkeys(group[1:], "Tiger")

    expect(screen.part("question")).to_have_text("What are these?")
    expect(page.get_by_test_id("counts")).to_contain_text(f"{len(group) - 1} of")
    page.get_by_label("Class", exact=True).focus()
    page.get_by_label("Class", exact=True).select_option("Tiger")
    expect(screen.part("question")).to_have_text("Are these Tiger?")
    expect(screen.part("examples").locator("img")).to_have_count(min(len(group) - 1, 8))
    paths = screen.tile_paths()
    assert len(paths) == 48
    screen.tiles.nth(0).click()
    screen.tiles.nth(2).click(modifiers=["Shift"])
    screen.tiles.nth(14).drag_to(screen.tiles.nth(25))
    screen.press("ArrowLeft", "ArrowLeft", "ArrowLeft", "Space")
    odd = [paths[place] for place in (0, 1, 2, 11, 14, 15, 24, 25)]
    expect(screen.part("confirm")).to_contain_text("Confirm 40")
    screen.press("Enter")
    screen.wait_until_saved()
    assert project.labels().keys() == {*group[1:], *paths} - {*odd}
    assert all(project.suggestions(path) == [] for path in odd)
    assert not {*screen.tile_paths()} & {*paths}

    strangers = screen.tile_paths()[:2]
    screen.tiles.nth(0).click()
    screen.tiles.nth(1).click()
    page.keyboard.type("Hawk")
    screen.press("Enter")
    screen.wait_until_saved()
    assert [project.labels()[path] for path in strangers] == ["Hawk", "Hawk"]

    screen.press("Control+z", "Control+z")
    expect(screen.part("message")).to_have_text("Undid labelling 40 images as Tiger")
    assert project.labels().keys() == {*group[1:]}
    assert all(project.suggestions(path) for path in odd)


def test_look_alikes_pins_and_the_map(project, moths, truth, start_app, open_screen):
    project.label({path: truth[path] for path in project.next(36)})
    project.train()
    screen = open_screen(start_app("label", moths))
    page = screen.page
    screen.go_to("Confidence")
    row = page.locator(".by-class tbody tr").first
    label = row.locator("th").inner_text()
    row.get_by_role("button").first.click()
    own = screen.tile_paths()
    assert {*own} == {path for path, name in project.labels().items() if name == label}
    screen.tiles.first.click()
    screen.press("Alt+p")
    screen.wait_until_saved()
    assert [item for item, _ in project.store.state.pinned()] == own[:1]

    screen.tiles.first.click()
    screen.press("Alt+m")
    expect(screen.part("question")).to_have_text("Most alike first")
    assert truth[screen.tile_paths()[0]].split()[0] == label.split()[0]

    screen.go_to("Map")
    box = screen.part("canvas").bounding_box(timeout=60_000)
    dots = page.evaluate("fetch('/api/map').then(response => response.json())")
    assert len(dots) == 180
    x = box["x"] + 24 + dots[0][0] * (box["width"] - 48)
    y = box["y"] + 24 + dots[0][1] * (box["height"] - 48)
    page.mouse.move(x, y)
    expect(screen.part("thumbnail")).to_have_attribute("src", re.compile(dots[0][3]))
    page.mouse.move(x - 20, y - 20)
    page.mouse.down()
    for right, down in ((20, -20), (20, 20), (-20, 20)):
        page.mouse.move(x + right, y + down)
    page.mouse.up()
    expect(screen.part("question")).to_have_text(re.compile(r"\d+ images?"))
    assert dots[0][2] in screen.tile_paths()
    assert len(screen.tile_paths()) < 40


def test_import_and_edit_classes(project, moths, truth, tmp_path, start_app, open_screen):
    one, two, three = list(truth)[:3]
    rows = f"{one},Eyed,pond\n{two},Eyd\n{three},Junk\nx.jpg,A"
    (tmp_path / "in.csv").write_text(f"path,label,site\n{rows}")
    (tmp_path / "list.csv").write_text("class,parent\nHawk,Sphinx\n")
    screen = open_screen(start_app("label", moths))
    page = screen.page
    screen.go_to("Data")

    def upload(button, name):
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name=button).click()
        chooser.value.set_files(tmp_path / name)

    def edit(name):
        page.get_by_role("button", name=f"Edit {name}", exact=True).click()
        expect(page.get_by_label("Name", exact=True)).to_have_value(name)

    def finish(button, message):
        page.get_by_role("button", name=button, exact=True).click()
        expect(page.get_by_text(message)).to_be_visible()

    upload("Choose a table", "in.csv")
    expect(page.get_by_text("not in this project: 1 (x.jpg)")).to_be_visible()
    assert project.labels() == {}
    finish("Import", "Imported 3 labels")
    upload("Load a list", "list.csv")
    finish("Load classes", "Loaded 1 class.")
    expect(page.get_by_role("cell", name="Sphinx")).to_be_visible()
    page.get_by_label("New class").fill("Tiger")
    finish("Add class", "Added Tiger")
    edit("Eyd")
    page.get_by_label("Merge into").select_option(label="Eyed")
    finish("Merge", "Merged Eyd")
    edit("Eyed")
    page.get_by_label("Name", exact=True).fill("Eyed sp./cf.")
    page.get_by_label("How to recognise it").fill("A ringed spot")
    finish("Save changes", "Changed Eyed sp./cf.")
    edit("Junk")
    finish("Delete class", "Deleted Junk")
    assert project.labels() == {one: "Eyed sp./cf.", two: "Eyed sp./cf."}
    assert {own.name for own in project.store.state.classes()} == {"Eyed sp./cf.", "Hawk", "Tiger"}
    assert project.store.state.classes()["Eyed sp./cf."].description == "A ringed spot"

    screen.part("undo").click()
    expect(page.get_by_role("button", name="Edit Junk")).to_be_visible()
    assert project.labels()[three] == "Junk"

    screen.go_to("Grid")
    page.get_by_label("Show").select_option("Everything")
    page.get_by_label("Imported column").select_option("site")
    page.get_by_label("Value", exact=True).select_option("pond")
    expect(screen.tiles).to_have_count(1)
    assert screen.tile_paths() == [one]
