from playwright.sync_api import expect


def test_fine_tuning_is_started_labelled_through_cancelled_and_undone(
    tuned, start_app, open_screen
):
    screen = open_screen(start_app("label", tuned.store.folder.root))
    story, labels = screen.page.get_by_test_id("tuning"), len(tuned.labels())
    screen.go_to("Confidence")
    screen.part("tune").click()
    expect(story).to_contain_text("You can go on labelling")

    screen.go_to("Label")
    expect(screen.part("tuningNow")).to_contain_text("Fine-tuning")
    expect(screen.suggestions.first).to_be_visible()
    screen.answer("1")
    screen.wait_until_saved()
    assert len(tuned.labels()) == labels + 1

    screen.go_to("Confidence")
    screen.part("cancel").click()
    expect(story).to_contain_text("carry on where it left off")
    screen.part("untune").click()
    expect(story).to_contain_text("in use again")
    expect(screen.part("untune")).to_have_count(0)
    assert not tuned.status().fine_tuned
