"""The project that each door is tried on."""

import json

RULE_TITLE = "Never read the local time"
BREACH = "stamp = datetime.now()\n"


def fill_shop(box):
    """Write a rule, an old breach of it, and a fact whose check holds."""
    box.bind("--repo", "shop", "local")
    facts = {
        "time": (RULE_TITLE, "policy", {"in": "**/*.py", "forbids": r"datetime\.now\("}),
        "retry": ("Three attempts", "observation", {"in": "retry.py", "contains": "ATTEMPTS = 3"}),
    }
    for name, (title, kind, check) in facts.items():
        fact = f"---\ntype: {kind}\nchecks: {json.dumps([check])}\n---\n# {title}\n"
        box.write(f".knomit/kb/conventions/shop/{name}.md", fact)
    box.write("old.py", "began = datetime.now()\n")
    box.write("retry.py", "ATTEMPTS = 3\n")
