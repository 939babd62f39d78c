"""Check an installed knomit-claude from end to end, on any system.

It starts a local project, saves a fact through the relay, and runs each registered hook in the
shell that the arguments name, as Claude Code would:

    python -m scripts.smoke sh -c
    python -m scripts.smoke pwsh -NoProfile -Command
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from examples.player import POSIX_SHELL, Conversation, HookOutput, Project

# The accents and the space catch a wrong encoding and a missing quote.
FOLDER = "café shop"
TITLE = "Totals are whole cents, never €0.5"
CORRECTION = "no, use integer cents for money"


def check(home: Path, shell: Sequence[str]) -> None:
    project = Project(home, FOLDER)
    project.write("src/cart.py", "def total(items):\n    return sum(items)\n")
    project.run("git", "init", "--quiet")
    project.run("knomit-hooks", "init", "--repo", "shop", "--server", "local")
    project.commit("Start")
    anchor = project.run("knomit-hooks", "ref", "src/cart.py:1-2").strip()
    fact = {"topic": "invariants", "category": "cart", "title": TITLE, "body": "Do not divide."}
    project.call_tool("knomit_learn", moment_name="smoke", facts=[fact | {"refs": [anchor]}])

    conversation = Conversation(project, shell)
    expect("session-start", conversation.start(), TITLE)
    expect("post-ask", conversation.ask("Round up?", "Só às vezes"), "Só às vezes")
    expect("post-edit", conversation.edit("src/cart.py", "sum(items)", "sum(items) / 2"), TITLE)
    conversation.turn("Halve the total", "I divided it as a float.")
    conversation.turn(CORRECTION, "Done.")
    expect("pre-compact", conversation.compact(), CORRECTION)
    expect("the Stop hook", project.run("knomit-hooks", "proposals", "list", "--json"), CORRECTION)
    expect("stale", project.run("knomit-hooks", "stale", exit_code=1), TITLE)
    expect("doctor", project.run("knomit-hooks", "doctor"), "Nothing is broken")


def expect(step: str, output: str | list[HookOutput], words: str) -> None:
    text = output if isinstance(output, str) else "\n".join(said.text for said in output)
    if words not in text:
        sys.exit(f"{step}: expected {words!a} in {text!a}")
    print(f"ok  {step}")


if __name__ == "__main__":
    # Windows cannot delete the folder while a hook's background refresh still has it open.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        check(Path(folder).resolve(), sys.argv[1:] or POSIX_SHELL)
