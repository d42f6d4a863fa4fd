"""The worked example of the manual prints what the manual says."""

from tests.docs.pages import ROOT, blocks


def test_the_worked_example(capsys):
    found = dict(blocks(ROOT / "docs" / "editing.md"))
    exec(found["python"], {})
    assert capsys.readouterr().out == found["text"]
