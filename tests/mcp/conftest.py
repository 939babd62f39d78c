import contextlib

import pytest

from tests.support.relay import RelayProcess


@pytest.fixture
def server(standin):
    standin.add_repo("shop")
    return standin


@pytest.fixture
def start(box):
    """Start a relay that ends with the test. Its arguments default to `--repo shop`."""
    with contextlib.ExitStack() as stack:

        def start_relay(arguments=("--repo", "shop"), **options):
            return stack.enter_context(RelayProcess(box, *arguments, **options))

        yield start_relay


@pytest.fixture
def relay(server, start):
    """A relay whose handshake is over, and forgotten by the server's list of requests."""
    ready = start().shake_hands()
    server.requests.clear()
    return ready
