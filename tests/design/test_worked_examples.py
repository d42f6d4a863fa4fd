"""The worked examples of the pages on design-based methods."""

import doctest

import pytest

from tests.docs.pages import ROOT, blocks


@pytest.mark.parametrize(
    "page", ["weighting", "methods/design-based", "methods/indicators", "methods/fay-herriot"]
)
def test_the_example_gives_what_the_page_shows(page):
    text = next(text for language, text in blocks(ROOT / "docs" / f"{page}.md") if language == "pycon")
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, page, None, 0))
    assert outcome.attempted
    assert not outcome.failed
