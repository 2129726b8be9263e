"""Navigation, escaping and the LDA page's live line, in a real browser."""

from playwright.sync_api import expect


def test_a_deep_link_draws_the_page_and_the_navigation(dashboard):
    for title in ("Regression", "Logistic", "GLM", "LDA", "Imbalance"):
        page = dashboard.open(f"/{title.lower()}")
        expect(page).to_have_title(f"{title} · Linear Lab")
        expect(page.locator(".js-plotly-plot").first).to_be_visible()
        expect(page.get_by_test_id("stTopNavLink").filter(has_text="Score").first).to_be_visible()


def test_an_upload_stays_text_and_stays_with_its_visitor(dashboard, visit, server, tmp_path):
    label = "![a](a.png) <b>$b$</b> :smile: **c** -> www.example.com"
    path = tmp_path / "mine.csv"
    path.write_text(
        "x,class\n" + "".join(f"{row % 7 + row % 3 / 2},{label if row % 3 else 'z'}\n" for row in range(60))
    )
    dashboard.open()
    dashboard.upload(path)
    page = dashboard.switch("LDA")
    headline = page.get_by_test_id("stMarkdown").filter(has_text="Always guessing")
    assert label in headline.inner_text().replace("\u2060", "")
    assert not headline.locator("a, img").count()
    expect(page.locator(".legendtext").filter(has_text=label)).to_have_count(1)
    expect(visit(server).open("/lda").get_by_text("Always guessing Adelie")).to_be_visible()


def test_the_line_turns_during_the_drag_and_two_classes_hand_over(dashboard):
    dashboard.open("/lda")
    dashboard.choose("Response", "sex")
    page = dashboard.tab("How it works")
    reading = page.locator("text.slider-label").filter(has_text="Drag to turn")
    page.locator(".slider-grip-rect").hover()
    before, rail = reading.text_content(), page.locator(".slider-rail-rect").bounding_box()
    page.mouse.down()
    page.mouse.move(rail["x"] + rail["width"] / 2, rail["y"], steps=3)
    expect(reading).not_to_have_text(before)
    page.mouse.up()

    page.get_by_role("button", name="Choose a threshold for this model").click()
    expect(page.get_by_role("slider", name="Threshold")).to_be_visible()
    expect(page.get_by_role("combobox", name="Model", exact=True)).to_have_value("LDA")
    expect(page.get_by_role("combobox", name="Response")).to_have_value("sex")
