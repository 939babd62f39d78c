"""Users' files hold these hashes and names, so none of them may ever change."""

from types import SimpleNamespace

import pytest

from knomit_hooks.anchors.digests import digest_of
from knomit_hooks.install.bundled import digest
from knomit_hooks.install.wording import wording_of
from knomit_hooks.lessons import messages
from knomit_hooks.lessons.signals.finding import message_key, short_id, words_id
from knomit_hooks.lessons.signals.registry import SIGNALS


def test_the_ids_of_findings():
    assert short_id("correction", "naïve") == "2b50774c20c4"
    assert words_id("No,  use\npnpm") == "cd40a1bc8fd8"


@pytest.mark.parametrize(("uuid", "key"), [("u-1", "798e43847a46"), ("", "f0ed10e60545")])
def test_the_key_of_a_message(uuid, key):
    message = SimpleNamespace(origin=SimpleNamespace(uuid=uuid), text="No, use pnpm")

    assert message_key(message, "c1", 3) == key


def test_the_id_that_repeated_messages_share():
    assert messages.repeat_id("Use pnpm for the lockfile!", "k") == "002441650066"


def test_the_digests_of_cited_lines():
    lines = [b"a = 1", b"b = 2", b"c = 3"]

    assert digest_of(lines, (2, 3)) == "11-92225813a3671f11"
    assert digest_of(lines, None) == "17-285325ddc373ec28"


def test_the_digests_of_what_set_up_wrote():
    assert digest("One\r\ntwo é\n") == "c38d8d26d8a0"
    assert wording_of("# Title\n\n* one, _two_\n") == "2bc74d1eb1b4"


def test_the_names_of_signals():
    assert {"correction", "reread", "regrep"} <= set(SIGNALS)
