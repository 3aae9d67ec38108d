"""The whole job in a browser, and what happens when parts of it die."""

import csv
import re
import zipfile

import psutil
import pytest
from playwright.sync_api import expect

from fieldmark.app import Project
from fieldmark.app.demo import write_sample


def have_ended(workers):
    return all(left.status() == psutil.STATUS_ZOMBIE for left in psutil.wait_procs(workers, 3)[1])


def test_label_see_a_model_arrive_reload_and_export(tmp_path, start_app, open_screen):
    truth = write_sample(tmp_path / "moths", 48)
    (tmp_path / "moths" / "broken.jpg").write_text("not a picture")
    screen = open_screen(start_app("label", tmp_path / "moths"))
    page = screen.page
    expect(screen.part("notices")).to_contain_text("Type its name")

    first = screen.name(truth[screen.current()])
    expect(screen.suggestions).to_have_text([truth[first]])
    expect(page.locator(".examples img")).to_have_attribute("title", f"Compare with {first}")
    given = {first} | {screen.name(truth[screen.current()]) for _ in range(11)}
    expect(page.get_by_test_id("model")).to_have_text(re.compile(r"Model \d+ has seen 12 labels"))

    page.reload()
    expect(page.get_by_test_id("counts")).to_have_text("12 of 48 labelled")
    assert screen.current() not in given

    screen.go_to("Confidence")
    expect(page.locator(".figures:visible tbody tr")).to_have_count(len({truth[p] for p in given}))
    cells = page.locator(".figures:visible tbody tr").evaluate_all(
        "rows => rows.map(row => [+row.cells[1].innerText, +row.cells[2].innerText])"
    )
    assert [sum(column) for column in zip(*cells, strict=True)] == [12, 36]

    screen.go_to("Data")
    expect(page.locator(".skipped")).to_contain_text("broken.jpg: not an image")

    def export(name):
        page.get_by_role("button", name="Export", exact=True).click()
        with page.expect_download() as download:
            page.locator(f"a[download='{name}']").click()
        return download.value.path()

    with export("labels.csv").open() as file:
        assert {r["path"]: r["label"] for r in csv.DictReader(file)} == {p: truth[p] for p in given}
    page.get_by_label("Format").click()
    page.get_by_role("option", name="A folder for each class").click()
    names = zipfile.ZipFile(export("labelled-images.zip")).namelist()
    assert {name for name in names if ".jpg" in name} == {f"{truth[p]}/{p}" for p in given}


@pytest.mark.not_on("win32")
def test_answers_given_while_the_server_is_gone_arrive_once(project, moths, start_app, open_screen):
    app = start_app("label", moths)
    screen = open_screen(app)
    saved = screen.name("Moth")
    screen.wait_until_saved()
    screen.page.wait_for_timeout(1000)
    workers = app.workers()
    app.kill()
    assert project.labels() == {saved: "Moth"}
    assert len(workers) == 2 and have_ended(workers)

    unsent = [screen.answer("1") for _ in range(3)]
    expect(screen.page.get_by_test_id("saved")).to_have_text("⚠ 3 not saved")
    expect(screen.part("alarm")).to_contain_text("not answering")
    app.start()
    screen.wait_until_saved()
    assert list(project.labels()) == [saved, *unsent]

    # A closed tab's answers are delivered by the next one.
    screen.page.wait_for_timeout(1000)
    app.kill()
    last = screen.answer("1")
    screen.page.goto("about:blank")
    app.start()
    screen.page.goto(app.url)
    expect(screen.page.get_by_test_id("counts")).to_have_text("5 of 180 labelled")
    assert last in project.labels()
    assert project.store.log.revision() == 5


def test_a_folder_whose_files_were_all_touched_shows_its_first_image(moths, start_app, open_screen):
    for file in moths.glob("*.jpg"):
        file.touch()
    screen = open_screen(start_app("label", moths))
    screen.current()
    assert screen.image.evaluate("image => image.naturalWidth") == 320


@pytest.mark.not_on("win32")
def test_a_dead_worker_is_replaced(project, moths, truth, start_app, open_screen):
    app = start_app("label", moths)
    screen = open_screen(app)
    for worker in (killed := app.workers()):
        worker.kill()
    screen.name("Moth")
    expect(screen.page.get_by_test_id("model")).to_contain_text("has seen 1 label")

    replacements = app.workers()
    assert len({*killed, *replacements}) == 4
    app.process.terminate()
    app.process.communicate(timeout=20)
    assert have_ended(replacements)


@pytest.mark.not_on("win32", "darwin")
def test_the_demo_draws_its_sample_and_opens_it(tmp_path, start_app, open_screen):
    app = start_app("demo", env={"XDG_CONFIG_HOME": str(tmp_path)})
    screen = open_screen(app)
    path = screen.name("Moth")
    screen.wait_until_saved()
    with Project.open(tmp_path / "fieldmark" / "drawn-moths", create=False) as project:
        assert project.labels() == {path: "Moth"}
        assert project.status().images == 360
