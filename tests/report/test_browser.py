"""The HTML in Chromium."""

import shutil

import pytest
from helpers import SAMPLES
from playwright.sync_api import sync_playwright

import evalreport


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    evalreport.evaluate_file(SAMPLES / "predictions.xlsx").save(folder / "five.html")
    evalreport.evaluate_file(SAMPLES / "screening.csv", by="site", lang="zh").save(folder / "two.html")
    evalreport.compare(SAMPLES / "screening.csv", SAMPLES / "screening-old.csv").save(folder / "compare.html")
    evalreport.run_batch(SAMPLES / "screening*.csv", out_dir=folder, format="json", jobs=1)
    return folder


@pytest.mark.parametrize("name", ["five", "two", "compare", "index"])
def test_no_request_no_error_and_no_overflow_on_a_phone(browser, pages, name):
    page, address = browser.new_page(viewport={"width": 375, "height": 700}), (pages / f"{name}.html").as_uri()
    events = []
    page.on("request", lambda request: request.url.startswith("data:") or events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error))
    page.goto(address)
    assert events == [address]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.evaluate("document.fonts.ready.then(fonts => [...fonts].filter(f => f.status == 'error').length)") == 0
    assert page.locator("svg").count() == page.locator("svg[role=img][aria-label]").count() > 0


def test_tables_sort_and_the_contents_lead_somewhere(browser, pages):
    page = browser.new_page()
    page.goto((pages / "five.html").as_uri())
    cases = page.locator("#classes tbody td:nth-child(2)")
    before = list(map(int, cases.all_inner_texts()))
    for is_falling in (False, True):
        page.locator("#classes th", has_text="Cases").click()
        assert list(map(int, cases.all_inner_texts())) == sorted(before, reverse=is_falling)
    assert (
        page.evaluate("[...document.querySelectorAll('nav a')].map(a => !!document.querySelector(a.hash))")
        == [True] * 7
    )


def test_no_label_is_clipped(browser, pages):
    page = browser.new_page()
    clipped = """[...document.querySelectorAll('svg text')].filter(text => {
        const [a, b] = [text, text.closest('svg')].map(each => each.getBoundingClientRect());
        return a.left < b.left - 2 || a.right > b.right + 2 || a.top < b.top - 2 || a.bottom > b.bottom + 2
    }).map(text => text.textContent)"""
    for name in ("five", "two", "compare"):
        page.goto((pages / f"{name}.html").as_uri())
        assert page.evaluate(f"document.fonts.ready.then(() => {clipped})") == []
