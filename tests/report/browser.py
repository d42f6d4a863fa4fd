"""Local pages in the headless Chromium on PATH."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    names = ["chromium", "chromium-browser", "google-chrome"]
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        # In CI a skip would hide that the pages went untested.
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=executable, args=QUIET)
        yield browser
        browser.close()


@contextmanager
def page_in(browser, path, width=1360):
    """The page once it is drawn. A script error, a CSP violation or any request fails the test."""
    address, problems = Path(path).resolve().as_uri(), []
    with browser.new_context(viewport={"width": width, "height": 900}, offline=True) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on(
            "request", lambda request: request.url.split("#")[0] != address and problems.append(request.url)
        )
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        try:
            page.goto(address)
            settle(page)
            yield page
        finally:
            assert not problems, problems


@contextmanager
def open_page(path, width=1360):
    with chromium() as browser, page_in(browser, path, width) as page:
        yield page


def settle(page):
    page.wait_for_selector("body:not([aria-busy=true])", timeout=60_000)


def choose(page, label, option, within="body"):
    page.locator(within).get_by_label(label, exact=True).first.select_option(label=option)
    settle(page)


def figure(within, title):
    """`within` is a page, or a part of one."""
    caption = getattr(within, "page", within).locator("figcaption").get_by_text(title, exact=True)
    return within.locator("figure", has=caption)


def cells(table):
    return table.locator("tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(c => c.textContent))"
    )


def downloaded(table):
    with table.page.expect_download() as download:
        table.get_by_role("button", name="Download CSV").click()
    return pd.read_csv(download.value.path())
