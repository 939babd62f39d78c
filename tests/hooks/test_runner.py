import json
import os
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knomit_hooks.agents.hook_table import HOOKS
from knomit_hooks.agents.protocol import utf16_length
from knomit_hooks.base import limits
from knomit_hooks.hooks.runner import dispatch
from tests.support.index import start_session
from tests.support.sandbox import BIN, FIXTURES, context_of
from tests.support.strategies import recorded_payloads, with_one_change

ANSWERED = {"tool_response": {"answers": {"Café?": "Sim, já"}}}
HEAVY = {"httpx", "jsonschema", "copier", "rich", "typing", "pathlib", "dataclasses", "argparse"}
FULL_DISK = [">/dev/full"] if os.path.exists("/dev/full") else []


def imported_by_us(box, done):
    """List the modules that a run under `-X importtime` loaded, beyond Python's own start-up."""

    def imported(run):
        return {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}

    assert "knomit_hooks.hooks.runner" in imported(done)
    return imported(done) - imported(box.run(sys.executable, "-X", "importtime", "-c", "pass"))


def last_run(box, event):
    (path,) = box.state.glob(f"runs/*/{event}.json")
    return json.loads(path.read_text())


@pytest.mark.parametrize("event", HOOKS)
@pytest.mark.parametrize("payload", [b"", b"\xff\xfe\x00", b"[]", b'{"cwd": 7}', b"[" * 100_000])
def test_bad_input_is_silent_and_logged(box, event, payload):
    done = box.hook(event, payload, env={"KNOMIT_DEBUG": None})

    assert (done.stdout, done.stderr) == ("", "")
    assert last_run(box, event)["reason"] == "invalid_payload"


def test_a_rejection_says_where_and_never_quotes_the_payload(box):
    done = box.hook("post-edit", {"tool_input": {"file_path": ["hunter2"]}})

    assert "$.tool_input.file_path" in done.stderr
    assert "hunter2" not in done.stderr + json.dumps(last_run(box, "post-edit"))


@pytest.mark.parametrize("program", [["knomit-hooks"], ["knomit-bridge", "claude"]])
@pytest.mark.parametrize("words", [[], ["memory-guard"], ["--nope"], ["post-edit", "extra"]])
def test_misuse_exits_zero_in_silence(box, program, words):
    done = box.run(*program, "hook", *words, stdin=b"{}")

    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("redirection", ["<&-", ">&-", "2>&-", *FULL_DISK])
def test_closed_streams_and_a_full_disk_are_no_failure(box, redirection):
    command = f"KNOMIT_DEBUG=1 knomit-hooks hook post-ask {redirection}"

    assert box.run("sh", "-c", command, stdin=json.dumps(ANSWERED).encode()).returncode == 0


def test_a_deleted_working_folder_is_no_failure(box):
    done = box.run(
        "sh", "-c", "mkdir x; cd x; rmdir ../x; knomit-hooks hook post-edit", stdin=b"{}"
    )

    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_payload_in_any_ordinary_encoding(box, encoding):
    payload = json.dumps(ANSWERED, ensure_ascii=False, indent="\t").replace("\n", "\r\n")

    assert "Café? → Sim, já" in context_of(box.hook("post-ask", payload.encode(encoding)))


@pytest.mark.parametrize(("excess", "reason"), [(0, None), (1, "too_large")])
def test_the_payload_limit(box, excess, reason):
    payload = json.dumps(ANSWERED).encode().ljust(limits.PAYLOAD_BYTES + excess)

    assert box.hook("post-ask", payload).reason == reason


def on_an_open_pipe(box, *pieces):
    """Run post-ask, writing each piece in turn to a pipe that stays open until it has exited."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    command = [BIN / "knomit-hooks", "hook", "post-ask"]
    with subprocess.Popen(command, cwd=box.project, env=box.environment(), **pipes) as hook:
        for piece in pieces:
            hook.stdin.write(piece)
            time.sleep(0.2)
        assert hook.wait(timeout=60) == 0
        return hook.stdout.read().decode()


@pytest.mark.parametrize(("ending", "encoding"), [("", "utf-8"), ("\r\n", "utf-16")])
def test_a_whole_payload_is_answered_though_the_pipe_stays_open(box, ending, encoding):
    payload = (json.dumps(ANSWERED | {"padding": "}" * 200_000}) + ending).encode(encoding)
    pause = payload.index(b"}") + 1

    assert "Sim, já" in on_an_open_pipe(box, payload[:pause], payload[pause:])


def test_half_a_payload_on_an_open_pipe_is_given_up_on(box):
    assert on_an_open_pipe(box, b'{"tool_response": {}') == ""
    assert last_run(box, "post-ask")["reason"] == "invalid_payload"


def test_hooks_are_switched_off_from_the_projects_settings(box):
    box.write(".claude/settings.json", {"env": {"KNOMIT_DISABLE_HOOKS": "post-edit, post-ask"}})

    done = box.hook("post-ask", ANSWERED)

    assert (done.stdout, done.reason) == ("", "disabled")


def test_the_projects_own_modules_are_never_imported(box, kb):
    box.write("json.py", "open('imported', 'w')")
    box.write("knomit_hooks/__init__.py", "open('imported', 'w')")

    start_session(box)

    assert not (box.project / "imported").exists()


@pytest.mark.parametrize("program", [["knomit-hooks"], ["knomit-bridge", "claude"]])
@pytest.mark.parametrize("event", ["post-edit", "post-ask", "propose-knowledge-update"])
def test_the_hooks_of_every_edit_and_turn_import_nothing_heavy(box, kb, program, event):
    kb.learn("A fact", entities=["cart.py"])
    start_session(box)
    payload = ANSWERED | {
        "session_id": "s1",
        "tool_input": {"file_path": "cart.py"},
        "transcript_path": str(FIXTURES / "transcripts" / "interactive.jsonl"),
    }
    command = [sys.executable, "-X", "importtime", BIN / program[0], *program[1:], "hook", event]

    done = box.run(*command, stdin=json.dumps(payload).encode())

    assert done.stdout
    assert imported_by_us(box, done) & HEAVY == set()


def test_a_command_that_changed_nothing_imports_only_what_it_needs(box, cart):
    payload = {"session_id": "s1", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    command = [sys.executable, "-X", "importtime", BIN / "knomit-hooks", "hook", "post-edit"]

    done = box.run(*command, stdin=json.dumps(payload).encode())

    assert last_run(box, "post-edit")["reason"] == "no_edits"
    needless = HEAVY | {"subprocess", "hashlib", "datetime", "knomit_hooks.anchors"}
    assert imported_by_us(box, done) & needless == set()


@pytest.mark.parametrize("event", HOOKS)
def test_no_payload_makes_a_hook_fail_or_print_what_the_client_rejects(cart, event):
    here = {
        "cwd": str(cart.box.project),
        "transcript_path": str(FIXTURES / "transcripts" / "interactive.jsonl"),
    }
    recorded = json.dumps(recorded_payloads(event)).replace("/home/dev/shop", f"{here['cwd']}/src")

    @settings(max_examples=60)
    @given(st.sampled_from(json.loads(recorded)).map(lambda p: p | here).flatmap(with_one_change))
    def check(payload):
        printed = dispatch(event, payload, cart.workspace()).output
        assert utf16_length(printed) < 10_000
        if printed and event.startswith("post-"):
            assert json.loads(printed)["hookSpecificOutput"]["additionalContext"]
        elif printed and event == "propose-knowledge-update":
            assert list(json.loads(printed)) == ["systemMessage"]
        else:
            assert not printed.startswith("{")

    check()
