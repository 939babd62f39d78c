"""Record the template's files under the next revision number, if any of them has changed."""

import argparse
import json
from pathlib import Path

from knomit_hooks.install import bundled
from knomit_hooks.install.layout import CLAUDE_MD
from knomit_hooks.install.wording import wording_of


def current_digests() -> dict[str, str]:
    """Map each file of the template to its digest."""
    paths = [bundled.ROOT / "copier.yml", *sorted(bundled.TEMPLATE.rglob("*"))]
    records = (bundled.MANIFEST, bundled.WORDINGS)
    return {
        path.relative_to(bundled.ROOT).as_posix(): bundled.digest(path.read_text("utf-8"))
        for path in paths
        if path.is_file() and path not in records and path.name != ".DS_Store"
    }


def wordings_up_to(revision: int) -> dict[str, dict[str, str]]:
    """Map each earlier revision, and then this one, to the wordings that were new in it."""
    recorded = json.loads(bundled.WORDINGS.read_text("utf-8"))
    history = {number: new for number, new in recorded.items() if int(number) < revision}
    known = {pair for new in history.values() for pair in new.items()}
    texts = bundled.owned_files() | {CLAUDE_MD.name: bundled.block()}
    current = {(name, wording_of(text)) for name, text in texts.items()}
    return history | ({str(revision): dict(sorted(current - known))} if current - known else {})


def write_json(path: Path, content: object) -> None:
    # The template includes the manifest, and one file's name would be read there as Jinja.
    text = json.dumps(content, indent=2).replace("{{", "\\u007b\\u007b")
    path.write_text(text + "\n", "utf-8", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("number", nargs="?", type=int, help="use this number, not the next one")
    chosen = parser.parse_args().number
    recorded = json.loads(bundled.MANIFEST.read_text("utf-8"))
    files = current_digests()
    revision = chosen or recorded["revision"] + (files != recorded["files"])
    write_json(bundled.MANIFEST, {"revision": revision, "files": files})
    write_json(bundled.WORDINGS, wordings_up_to(revision))
    print(f"The template is at revision {revision}.")


if __name__ == "__main__":
    main()
