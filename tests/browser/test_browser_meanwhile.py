"""What happens between seeing and answering: classes, files and colleagues all move on."""

import shutil

from PIL import Image
from playwright.sync_api import expect


def test_a_page_reaches_its_class_and_pictures_after_a_renaming_of_both(
    taught, start_app, open_screen
):
    root = taught.store.folder.root
    screen = open_screen(start_app("label", root))
    shown, first = screen.current(), screen.suggestions.first.inner_text()
    taught.editor("another tab").edit_class(first, new_name="Renamed")
    screen.answer("1")
    screen.wait_until_saved()
    assert taught.labels()[shown] == "Renamed"

    expect(screen.page.get_by_test_id("counts")).to_contain_text("49 of")
    screen.go_to("Grid")
    screen.page.get_by_label("Class", exact=True).select_option("Renamed")
    expect(screen.part("question")).to_have_text("Are these Renamed?")
    paths = screen.tile_paths()
    stranger = next(p for p in taught.next(99) if p not in paths)
    taught.editor("another tab").edit_class("Renamed", new_name="Again")
    (root / paths[0]).rename(root / "moved.jpg")
    (root / stranger).rename(root / paths[0])
    taught.scan()
    screen.press("Enter")
    expect(screen.part("message")).to_contain_text("Renamed")
    screen.wait_until_saved()
    taught.scan()
    labels = taught.labels()
    assert {labels[path] for path in ["moved.jpg", *paths[1:]]} == {"Again"}
    assert paths[0] not in labels and not {first, "Renamed"} & {*labels.values()}

    Image.open(root / shown).rotate(90).save(root / shown)
    expect(screen.page.get_by_test_id("counts")).to_contain_text("1 held back for Review")

    # A job that keeps failing is told of, and can be tried again.
    shutil.rmtree(models := taught.store.directory / "models")
    models.write_text("in the way")
    taught.editor().create_class("Newcomer")
    expect(screen.part("alarm")).to_contain_text("Retraining stopped after 3 tries")
    models.unlink()
    screen.part("retry").click()
    expect(screen.part("alarm")).to_have_count(0)


def test_colleagues_dispute_but_never_silently_replace(taught, start_app, open_screen):
    logins = [
        {"username": n, "password": taught.store.accounts.issue_password(n)} for n in ("one", "two")
    ]
    app = start_app("label", taught.store.folder.root, "--login")
    one, two = (open_screen(app, http_credentials=login) for login in logins)
    two.current()

    def ask():
        one.current()
        one.press("Alt+o")
        doubted = one.name("Hawk")
        one.wait_until_saved()
        with two.page.expect_response(
            lambda r: "/cards" in r.url and '"asked_by":"one"' in r.text()
        ):
            taught.editor("nudge").create_class(doubted)
        two.answer("1")
        assert two.current() == doubted
        expect(two.part("notices")).to_contain_text("one asks for your opinion")
        expect(two.suggestions).to_have_count(0)
        return doubted

    skipped = ask()
    two.answer("ArrowRight")
    unusable = ask()
    two.answer("Delete")
    two.wait_until_saved()
    assert [taught.labels()[path] for path in (skipped, unusable)] == ["Hawk", "Hawk"]
    assert taught.store.state.referred_to("two") == {}

    # The browser does not hear of the colleague's answer in time.
    contested = one.current()
    one.page.route("**/api/cards", lambda route: route.abort())
    taught.editor("two").label({contested: "Tiger"})
    one.name("Hawk")
    expect(one.part("problemText")).to_contain_text(f"two had labelled {contested} as Tiger")
    one.go_to("Review")
    disputes = one.page.get_by_test_id("dispute")
    expect(disputes).to_have_count(2)
    disputes.get_by_text("two: not usable").get_by_role("button").click()
    expect(disputes).to_have_count(1)
    assert unusable not in taught.labels()
