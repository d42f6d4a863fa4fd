from tests.docs.pages import ROOT, blocks


def test_the_example_prints_what_the_page_shows(capsys):
    found = dict(blocks(ROOT / "docs" / "methods" / "forest.md"))
    exec(found["python"], {})
    assert capsys.readouterr().out == found["text"]
