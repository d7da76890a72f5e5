import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.ledgers import multiply
from tests.support.needs import need_program
from tests.support.project import feature

MARKUP = "</script></title><img src=x onerror=alert(1)>\"'&amp; \x1b[31m"


@pytest.fixture(scope="module")
def browser():
    path = need_program("chromium")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture
def opened(browser):
    """Opens a project's report, and fails the test if the page complains or fetches anything."""
    noise, pages = [], []

    def open_report(project, **options):
        file = project.root.parent / "pages" / "report.html"
        project.gate("report", "--output", str(file), "--json")
        pages.append(page := browser.new_page(**options))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: noise.append(what))
        page.on("request", lambda request: request.url == file.as_uri() or noise.append(request))
        page.goto(file.as_uri())
        return page

    yield open_report
    for page in pages:
        page.close()
    assert noise == []


def test_the_page_shows_standings_evidence_and_attempts_as_text_on_a_phone(project, opened):
    criteria = [{"id": "C1", "text": MARKUP, "path": "done.txt"}]
    odd = feature(MARKUP[:40], state="not_started", behavior=MARKUP + "x" * 300)
    project.commit({"feature_list.json": [feature(criteria=criteria), feature("F2", state="passing"), odd]})
    project.gate("block", odd["id"], "--reason", MARKUP)
    project.gate("done", "F1", code=1)
    project.commit({"done.txt": "yes"})
    project.gate("done", "F1")

    page = opened(project, viewport={"width": 360, "height": 700})
    expect(page.locator("#unproven summary")).to_contain_text("has no proof")
    expect(page.locator("#blocked summary")).to_contain_text(MARKUP[:-6])
    expect(page.locator(".gap .figure")).to_contain_text("100% 1 of the last 1 first claim refuted")
    expect(page.locator(".causes")).to_have_text("a criterion1")
    for summary in page.locator("summary").all():
        summary.click()
    proof = page.locator("#fresh .detail").inner_text()
    for text in (
        project.git("rev-parse", "--short=7", "HEAD"),
        MARKUP[:-6],
        "done.txt exists",
        "does not exist",
    ):
        assert text in proof
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    def brightness():
        return page.evaluate("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")

    light = brightness()
    page.emulate_media(color_scheme="dark")
    assert brightness() < 50 < 200 < light


def test_a_long_list_is_searched_and_unpacked_in_the_page(project, opened):
    project.gate("done", "F1")
    multiply(project, 450, 2)
    page = opened(project)
    expect(page.locator("summary:visible")).to_have_count(100)
    page.click("#stale .more")
    expect(page.locator("summary:visible")).to_have_count(300)
    page.fill("#find", "g447 WORKS")
    page.locator("summary:visible").click()
    expect(page.locator(".detail:visible .chip")).to_contain_text(["proven", "refuted", "confirmed"])
    page.fill("#find", "nothing like it")
    expect(page.get_by_text("No feature matches")).to_be_visible()


def test_an_edited_record_backs_nothing(project):
    project.gate("done", "F1")
    [record] = project.root.glob(".gate/ledger/*.json")
    record.write_text(record.read_text().replace("make check", "make all"))
    page = project.gate("report", "-o", "-").stdout
    assert ("edited or damaged" in page, "1 unproven" in page, "make all" in page) == (True, True, False)


def test_where_the_page_goes(project):
    assert ".gate/local/report.html" in project.gate("report").stdout
    assert "No claim has been decided yet" in project.read(".gate/local/report.html")
    project.gate("report", "-o", "feature_list.json", code=2)
    project.gate("report", "-o", "Makefile/report.html", code=2)
    assert project.git("status", "--porcelain") == ""
