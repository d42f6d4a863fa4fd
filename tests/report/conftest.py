from contextlib import ExitStack

import pytest

from tests.report.browser import chromium, page_in


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    """Opens HTML text in the browser."""
    with ExitStack() as stack:

        def opened(html, width=1360):
            path = tmp_path / "page.html"
            path.write_text(html, encoding="utf-8")
            return stack.enter_context(page_in(browser, path, width))

        yield opened
