"""The pytest plugin that marks tests as slow by their measured time. `make tiers` measures them.

A test that has not been measured yet is quick.
"""

import os
from collections import Counter
from pathlib import Path

import pytest

SLOW_LIST = Path(__file__).parents[1] / "slow.txt"
# Summed over the tests. On two cores, with collection, this stays under a minute.
QUICK_SECONDS = 35
# Only the first test to use one of these is charged for it, though any of them may be the first.
COSTLY_FIXTURES = {"releases", "wheelhouse"}


def pytest_addoption(parser):
    parser.addoption("--record-slow", action="store_true", help=f"rewrite {SLOW_LIST.name}")


def pytest_configure(config):
    if config.getoption("--record-slow") and not hasattr(config, "workerinput"):
        config.pluginmanager.register(Stopwatch())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    slow = set(SLOW_LIST.read_text().splitlines())
    for item in items:
        if function_of(item.nodeid) in slow or COSTLY_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


def function_of(node_id):
    return node_id.partition("[")[0]


def too_slow(seconds, budget):
    """List the tests that do not fit in `budget`, when each folder in turn adds its quickest.

    The turn goes to the folder that has had the least time, so that no package is left out.
    """
    waiting, spent = {}, Counter()
    for test in sorted(seconds, key=seconds.get, reverse=True):
        waiting.setdefault(os.path.dirname(test), []).append(test)
    while folders := [folder for folder, tests in waiting.items() if tests]:
        folder = min(folders, key=lambda name: spent[name] + seconds[waiting[name][-1]])
        if spent.total() + seconds[waiting[folder][-1]] > budget:
            break
        spent[folder] += seconds[waiting[folder].pop()]
    return sorted(test for tests in waiting.values() for test in tests)


class Stopwatch:
    """Sums the time of each test function over its cases, and writes the list after a whole run."""

    def __init__(self):
        self.seconds = Counter()

    def pytest_runtest_logreport(self, report):
        self.seconds[function_of(report.nodeid)] += report.duration

    def pytest_sessionfinish(self, exitstatus):
        if exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            SLOW_LIST.write_text("".join(f"{t}\n" for t in too_slow(self.seconds, QUICK_SECONDS)))
