"""Remake the README's picture of `knomit-hooks report`, from an invented project."""

from benchmarks.harness import sandbox
from tests.support.browser import chromium
from tests.support.sandbox import REPOSITORY
from tests.support.showcase import build_showcase

PICTURE = REPOSITORY / "docs" / "report.png"


def main() -> None:
    with sandbox() as box, chromium() as browser:
        build_showcase(box)
        file = box.root / "report.html"
        box.cli("report", "--output", file).check_returncode()
        page = browser.new_page(viewport={"width": 1100, "height": 690})
        page.goto(file.as_uri())
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
