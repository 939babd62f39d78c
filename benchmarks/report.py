"""`report` with 10,000 facts: making the page, opening it in Chromium, and filtering it."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.cited import project
from benchmarks.corpus import file_name
from benchmarks.harness import Figure, in_milliseconds, peak_megabytes
from tests.support.browser import chromium
from tests.support.sandbox import Sandbox

FACTS, FILES, EDITED = 10_000, 1000, 50
BODY = """
The gateway keeps charge {0} open for **30 days**, and `refund()` raises after that. Support then
issues store credit, which finance books by hand at the end of the month.

- Do not retry: the gateway answers 200 and pays nothing.
- The window is a term of the contract, and no setting changes it.
"""
SEARCHES = ("g", "gateway", "charge 77", "module12 credit", "nowhere", "")
# From the keystroke until the frame that shows its result has been drawn.
TIME_A_SEARCH = """async (words) => {
  const box = document.querySelector("[type=search]"), started = performance.now();
  box.value = words;
  box.dispatchEvent(new Event("input", { bubbles: true }));
  await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  return performance.now() - started;
}"""


def measure() -> Iterator[Figure]:
    with project("local", FACTS, FILES) as box:
        _give_bodies_and_edit(box)
        file = box.root / "report.html"
        started = time.perf_counter()
        peak = peak_megabytes(box, "knomit-hooks", "report", "--output", file)
        taken = time.perf_counter() - started
        assert file.exists(), "no report was written"
        name = f"report: {FACTS:,} facts, {EDITED * FACTS // FILES} of them stale"
        yield Figure(name, taken, "s", at_most=10)
        note = f"the file has {file.stat().st_size / 1e6:.1f} MB"
        yield Figure("its peak memory", peak, "MB", at_most=300, note=note)
        yield from _in_the_browser(file)


def _give_bodies_and_edit(box: Sandbox) -> None:
    for number, file in enumerate(sorted((box.project / ".knomit" / "kb").rglob("*.md"))):
        file.write_text(file.read_text() + BODY.format(number))
    for name in map(file_name, range(EDITED)):
        box.write(name, box.read(name).replace("5 = 0", "5 = 1"))
    box.commit()


def _in_the_browser(file: Path) -> Iterator[Figure]:
    with chromium() as browser:
        page = browser.new_page()

        def open_the_list() -> None:
            page.goto(f"{file.as_uri()}#/facts")
            assert page.evaluate("found.innerText") == f"{FACTS:,} facts"

        yield in_milliseconds(
            "opening it", open_the_list, 2000, lambda: page.goto("about:blank"), 3
        )
        times = [page.evaluate(TIME_A_SEARCH, words) for words in SEARCHES * 3]
        note = f"slowest {max(times):.0f} ms"
        yield Figure("filtering it", statistics.median(times), "ms", at_most=100, note=note)
