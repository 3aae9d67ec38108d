"""The Data screen's forms: across restarts, with columns to choose, and on a shared server."""

import csv
import json
import signal

import openpyxl
from playwright.sync_api import expect

from fieldmark.app import Project


def upload(page, button, file):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(file)


def press(page, button, *, says):
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.get_by_text(says).first).to_be_visible()


def test_forms_outlive_the_server(small, tmp_path, start_app, open_screen):
    (tmp_path / "in.csv").write_text("path,Art\na.jpg,Gadwall\na.png,Teal\n")
    book = openpyxl.Workbook()
    for row in (["Vogel", "parent"], ["gadwall", "Mareca"], ["Smew", ""]):
        book.active.append(row)
    book.save(tmp_path / "list.xlsx")
    small.editor().create_class("Wigeon")
    app = start_app("label", small.store.folder.root)
    screen = open_screen(app)
    page, classes = screen.page, small.store.state.classes
    screen.go_to("Data")
    page.get_by_role("button", name="Edit Wigeon").click()
    page.get_by_label("How to recognise it").fill("A pale crown")
    page.get_by_label("Scientific name").fill("Mareca penelope")
    upload(page, "Choose a table", tmp_path / "in.csv")
    expect(page.get_by_text("It has no labels, so only its columns are imported.")).to_be_visible()
    page.get_by_label("Label column").select_option("=Art")
    expect(page.get_by_text("Ready to import 2 labels.")).to_be_visible()

    # Unlike a kill, Ctrl+C has Gradio delete its uploads.
    app.process.send_signal(signal.SIGINT)
    app.process.communicate()
    app.start()
    page.wait_for_function("fetch('/api/overview').then((r) => r.ok, () => false)")
    press(page, "Import", says="Imported 2 labels. Undo takes them all back.")
    assert small.labels() == {"a.jpg": "Gadwall", "a.png": "Teal"}
    small.editor("colleague").edit_class("Wigeon", new_name="Eurasian Wigeon")
    expect(page.get_by_text("Undo takes them all back")).to_be_hidden()
    press(page, "Save changes", says="Changed Eurasian Wigeon.")
    assert classes()["Eurasian Wigeon"].description == "A pale crown"
    expect(page.get_by_role("cell", name="Mareca penelope")).to_be_visible()

    page.get_by_label("New class").fill("teal")
    press(page, "Add class", says="already a class called 'Teal'")
    page.get_by_role("button", name="Edit Gadwall").click()
    page.get_by_label("How to recognise it").fill("Never saved")
    page.get_by_label("Merge into").select_option(label="Eurasian Wigeon")
    page.get_by_role("button", name="Edit Teal").click()
    expect(page.get_by_label("Name", exact=True)).to_have_value("Teal")
    expect(page.get_by_label("How to recognise it")).to_have_value("")
    expect(page.get_by_label("Merge into")).to_have_value("")
    page.get_by_label("Name", exact=True).fill("GADWALL")
    press(page, "Save changes", says="already a class called 'Gadwall'")
    upload(page, "Load a list", tmp_path / "list.xlsx")
    page.get_by_label("Column of names").select_option("=Vogel")
    expect(page.get_by_text("gadwall as Gadwall")).to_be_visible()
    assert len(classes()) == 3
    press(page, "Load classes", says="Loaded 2 classes.")
    assert {own.name for own in classes()} == {"Eurasian Wigeon", "Gadwall", "Teal", "Smew"}
    assert classes()["Gadwall"].parent == "Mareca"
    page.get_by_role("button", name="Edit Smew").click()
    page.get_by_label("nothing here”").check()
    press(page, "Save changes", says="Changed Smew.")
    assert classes().nothing.name == "Smew"

    expect(page.get_by_label("Minutes between events")).to_be_hidden()
    page.get_by_label("Format").click()
    page.get_by_role("option", name="Camtrap DP").click()
    expect(page.get_by_label("Minutes between events")).to_be_visible()
    press(page, "Export", says="Classes without a scientific name")

    found = [{"category": "1", "conf": x, "bbox": [x, 0, 0.2, 0.5]} for x in (0.7, 0.1)]
    results = {"images": [{"file": "north/b.jpg", "detections": found}]}
    (tmp_path / "md.json").write_text(json.dumps(results))
    upload(page, "Choose a table", tmp_path / "md.json")
    expect(page.get_by_text("Left out, for a score under 0.2: 1 detection.")).to_be_visible()
    page.get_by_label("score under").fill("0.05")
    page.keyboard.press("Tab")
    expect(page.get_by_text("Ready to import 2 boxes.")).to_be_visible()
    press(page, "Import", says="Imported 2 boxes.")


def test_folders_on_a_shared_server(tmp_path, make_images, start_app, open_screen):
    ours, new = ["North/Jay/1.png", "South/Crow/1.png"], ["card/1.png", "card/more/1.png"]
    folder = make_images(tmp_path / "sorted", *ours, *new, "card/.hidden/1.png")
    card = (folder / "card").rename(tmp_path / "card")
    (tmp_path / "private.csv").write_text("path,label\nNorth/Jay/1.png,Secret\n")
    with Project.open(folder) as project:
        password = project.store.accounts.issue_password("one")
    login = {"username": "one", "password": password}
    screen = open_screen(start_app("label", folder, "--login"), http_credentials=login)
    page = screen.page
    screen.go_to("Data")
    press(page, "Use subfolder names", says="Which level of folders is the class?")
    source = page.locator("input[name=source]")
    source.evaluate("(field, path) => field.value = path", f"typed:{tmp_path / 'private.csv'}")
    page.get_by_label("Folder level").select_option("=1")
    expect(page.get_by_text("That file is no longer here.")).to_be_visible()
    source.evaluate("(field) => field.value = 'subfolders'")
    page.get_by_label("Folder level").select_option("=2")
    expect(page.get_by_text("New classes: 2 (Crow, Jay)")).to_be_visible()
    press(page, "Import", says="Imported 2 labels")

    zone, browser = page.locator("#drop-zone"), page.context.new_cdp_session(page)
    zone.scroll_into_view_if_needed()
    box, dragged = zone.bounding_box(), {"items": [], "files": [str(card)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        at = {"x": box["x"] + 40, "y": box["y"] + 40}
        browser.send("Input.dispatchDragEvent", {"type": kind, "data": dragged, **at})
    expect(page.get_by_text("Added 2 images")).to_be_visible()
    expect(page.get_by_test_id("counts")).to_have_text("2 of 4 labelled")


def test_downloads_wait_for_duplicates_and_do_not_linger(taught, truth, start_app, open_screen):
    screen = open_screen(start_app("label", taught.store.folder.root))
    page = screen.page
    screen.go_to("Data")
    page.get_by_label("Experts' labels").uncheck()
    press(page, "Export", says="no image has a label of the kinds ticked")
    expect(page.get_by_text("Writing it")).to_have_count(0)
    page.get_by_label("Experts' labels").check()
    page.get_by_role("button", name="More options").click()
    page.get_by_label("Val and test").fill("20")
    press(page, "Export", says="48 images. Download:")
    with page.expect_download() as download:
        page.get_by_role("link", name="labels.csv", exact=True).click()
    with download.value.path().open() as file:
        assert {row["split"] for row in csv.DictReader(file)} == {"train", "val", "test"}
    page.get_by_label("Imported", exact=True).uncheck()
    expect(page.locator("a[download]")).to_have_count(0)

    press(page, "Write a report", says="The report. Download:")
    with page.expect_download() as download:
        page.get_by_role("link", name="report.html").click()
    assert "Groups of duplicates" in download.value.path().read_text()
    taught.label({path: truth[path] for path in taught.next(1)})
    expect(page.get_by_text("Out of date:")).to_be_visible()
    expect(page.get_by_text("The report. Download:")).to_be_hidden()
