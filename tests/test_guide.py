"""The guide's `console` blocks, typed in order by a new user, print what the guide shows."""

import re

from tests.support.sandbox import REPOSITORY

GUIDE = REPOSITORY / "docs" / "guide.md"
BLOCK = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
SERVER = "https://knomit.example.com"
PROMPT = "=== next command ===\n"
# The guide's reader has fetched the embedding model, and this user has not.
NO_MODEL = re.compile(r"^knomit-hooks: warning: search is by words alone.*\n", re.MULTILINE)


def pattern_of(shown):
    """Match the output shown, with any ids, and with any lines in place of `...`."""
    lines = shown.splitlines(keepends=True)
    literal = "".join(r"(?:.*\n)*" if line == "...\n" else re.escape(line) for line in lines)
    return re.sub(r"\b[0-9a-f]{8}\b", "[0-9a-f]{8}", literal)


def test_each_command_prints_what_is_shown(box, standin):
    blocks = BLOCK.findall(GUIDE.read_text(encoding="utf-8").replace(SERVER, standin.url))
    steps = [step for block in blocks for step in STEP.findall(block)]
    script = "".join(f"printf '{PROMPT}'\n{command}\n" for command, _ in steps)
    home = box.root / "reader"
    home.mkdir()
    (home / ".gitconfig").write_bytes((box.home / ".gitconfig").read_bytes())

    done = box.run("sh", "-c", f"exec 2>&1\n{script}", cwd=home, env={"HOME": home}, timeout=300)

    transcript = NO_MODEL.sub("", done.stdout).replace(str(home), "/home/dev")
    outputs = transcript.split(PROMPT)[1:]
    assert len(steps) > len(blocks) > 10
    for (command, shown), output in zip(steps, outputs, strict=True):
        assert re.fullmatch(pattern_of(shown), output), f"$ {command}\n{output}"
