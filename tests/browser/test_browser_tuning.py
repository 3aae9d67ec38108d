import json
import zipfile

from playwright.sync_api import expect

from fieldmark.app.model.freshness import covers_pool
from fieldmark.engine.tuning.checkpoints import Checkpoint


def test_fine_tuning_from_the_button_to_the_download_and_back(untuned, start_app, open_screen):
    screen = open_screen(start_app("label", untuned.store.folder.root))
    page, jobs = screen.page, untuned.store.jobs
    story, labels = page.get_by_test_id("tuning"), len(untuned.labels())
    screen.go_to("Confidence")
    screen.part("tune").dblclick()
    expect(story).to_contain_text("Learning")

    screen.go_to("Label")
    expect(screen.part("tuningNow")).to_contain_text("Fine-tuning")
    expect(screen.suggestions.first).to_be_visible()
    screen.answer("1")
    screen.wait_until_saved()
    assert len(untuned.labels()) == labels + 1

    screen.go_to("Confidence")
    screen.part("cancel").click()
    expect(story).to_contain_text("carry on where it left off")
    (checkpoint,) = untuned.store.directory.glob("fine-tuned/unfinished-*")
    assert Checkpoint.load(checkpoint).position.step > 0

    screen.part("tune").click()
    expect(story).to_contain_text("now in use", timeout=240_000)
    assert untuned.status().fine_tuned and not jobs["fine-tuning"].is_wanted
    while not covers_pool(untuned.store):
        page.wait_for_timeout(200)

    screen.go_to("Data")
    page.get_by_label("Format").click()
    page.get_by_role("option", name="The model").click()
    page.get_by_role("button", name="Export", exact=True).click()
    with page.expect_download(timeout=120_000) as download:
        page.locator("a[download='model.zip']").click(timeout=120_000)
    model = zipfile.ZipFile(download.value.path())
    assert "fine-tuned on the project" in model.read("README.md").decode()
    assert set(json.loads(model.read("classes.json"))) == {*untuned.labels().values()}

    screen.go_to("Confidence")
    screen.part("untune").click()
    expect(story).to_contain_text("in use again")
    expect(screen.part("untune")).to_have_count(0)
    assert not untuned.status().fine_tuned
