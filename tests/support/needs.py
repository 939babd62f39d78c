"""What a test does without something that `make test` could not fetch."""

import os

import pytest


def need(why_absent):
    """Skip the test if there is a reason, or fail it where nothing may be left out, as in CI."""
    if why_absent:
        (pytest.fail if os.environ.get("KNOMIT_TEST_EVERYTHING") else pytest.skip)(why_absent)
