"""Record the template's files under the next revision number, if any of them has changed."""

import argparse
import json

from knomit_hooks.scaffold import bundled


def current_digests() -> dict[str, str]:
    paths = [bundled.ROOT / "copier.yml", *sorted(bundled.TEMPLATE.rglob("*"))]
    return {
        path.relative_to(bundled.ROOT).as_posix(): bundled.digest(path.read_text("utf-8"))
        for path in paths
        if path.is_file() and path != bundled.MANIFEST and path.name != ".DS_Store"
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("number", nargs="?", type=int, help="use this number, not the next one")
    chosen = parser.parse_args().number
    recorded = json.loads(bundled.MANIFEST.read_text("utf-8"))
    files = current_digests()
    revision = chosen or recorded["revision"] + (files != recorded["files"])
    manifest = {"revision": revision, "files": files}
    # The template includes this file, and one file's name would be read there as Jinja.
    text = json.dumps(manifest, indent=2).replace("{{", "\\u007b\\u007b")
    bundled.MANIFEST.write_text(text + "\n", "utf-8")
    print(f"The template is at revision {revision}.")


if __name__ == "__main__":
    main()
