"""Here because the table of support needs the simulator."""

from devtools import op_docs


def test_the_generated_pages_are_current():
    stale = [path.name for path, text in op_docs.pages().items() if path.read_text() != text]
    assert not stale, "run `tools/dev docs`"
