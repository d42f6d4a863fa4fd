"""The worked example of each model-based method's page prints what the page shows."""

import pytest

from tests.docs.pages import ROOT, blocks


@pytest.mark.filterwarnings("ignore:Open queries")
@pytest.mark.parametrize("name", ["final", "bootstrap", "linear-models", "merf", "mquantile"])
def test_the_example_prints_what_the_page_shows(name, capsys):
    found = dict(blocks(ROOT / "docs" / "methods" / f"{name}.md"))
    exec(found["python"], {})
    assert capsys.readouterr().out == found["text"]
