"""Does what the code blocks of a Markdown file say, as one reader with one shell and one Python session would.

sh       commands that must succeed
console  likewise after each `$ `, and their output must be the lines that follow, where `...` is any text
python   code that must succeed
pycon    a doctest
diff     an edit to the file that its first line names

Usage: follow.py FILE [LANGUAGE...]. With no language named, every block must be of these.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
session = {}


def run(command):
    if command.startswith("cd "):
        os.chdir(command.removeprefix("cd "))
        return ""
    done = subprocess.run(["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, f"$ {command}\n{done.stdout}"
    assert "warning" not in done.stdout.lower(), f"$ {command}\n{done.stdout}"
    return done.stdout


def follow_sh(block):
    for command in block.splitlines():
        run(command)


def follow_console(block):
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, _, expected = step.partition("\n")
        output = run(command)
        assert doctest.OutputChecker().check_output(expected, output, FLAGS), f"$ {command}\n{output}"


def follow_python(block):
    exec(block, session)


def follow_pycon(block):
    test = doctest.DocTestParser().get_doctest(block, session, "tutorial", None, 0)
    assert doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed == 0
    session.update(test.globs)


def follow_diff(block):
    header, *lines = block.splitlines(keepends=True)
    file = Path(header.removeprefix("--- ").strip())
    old, new = ("".join(line[1:] for line in lines if line[0] != dropped) for dropped in "+-")
    assert file.read_text().count(old) == 1, f"{file} must hold this once:\n{old}"
    file.write_text(file.read_text().replace(old, new))


def code_blocks(page, *languages):
    """Each as its language and its text."""
    return [block for block in CODE_BLOCK.findall(page.read_text()) if not languages or block[0] in languages]


if __name__ == "__main__":
    steps = {
        "sh": follow_sh,
        "console": follow_console,
        "python": follow_python,
        "pycon": follow_pycon,
        "diff": follow_diff,
    }
    blocks = code_blocks(Path(sys.argv[1]), *sys.argv[2:])
    assert blocks
    for language, text in blocks:
        steps[language](text)
