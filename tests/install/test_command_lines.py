"""The registered commands, in each shell that Claude Code may run them in.

The PowerShell cases run where `pwsh` is on PATH.
"""

import json
import shutil
import subprocess

import pytest

from knomit_hooks.install.claude.hook_commands import command_line, recognise
from knomit_hooks.install.origin import Origin
from knomit_hooks.install.render import Findings, render
from tests.support.model import use
from tests.support.scaffold import ANSWERS, SETTINGS, parsed

SHELLS = {"sh": ["-c"], "bash": ["-c"], "pwsh": ["-NoProfile", "-NonInteractive", "-Command"]}
# Looked up now, since the `cli` fixture replaces PATH.
INSTALLED = {name: shutil.which(name) for name in SHELLS}
OFFLINE = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
PAYLOAD = '{"file": "café.py"}\n'.encode()


def shell_path(name):
    return INSTALLED[name] or pytest.skip(f"{name} is not installed")


@pytest.fixture(params=SHELLS)
def run(request, box):
    """Run a hook's command with `script` as the package, and leave its stdin open."""
    shell = [shell_path(request.param), *SHELLS[request.param]]

    def run_hook(hook, script=None, payload=PAYLOAD):
        if script:
            box.write("bin/knomit-hooks", f"#!/bin/sh\n{script}\n").chmod(0o755)
        env = box.environment(OFFLINE | {"PATH": f"{box.project}/bin:/usr/bin:/bin"})
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen([*shell, command_line(hook)], env=env, **pipes) as process:
            process.stdin.write(payload)
            process.stdin.flush()
            assert process.wait(timeout=60) == 0
            assert process.stderr.read() == b""
            return process.stdout.read()

    return run_hook


@pytest.mark.parametrize("hook", ["session-start", "post-edit"])
def test_the_hook_gets_the_payload_and_its_reply_comes_back(run, hook):
    assert run(hook, 'head -n 1; echo "$*"') == PAYLOAD + f"hook {hook}\n".encode()


@pytest.mark.parametrize("script", [None, "exit 2"], ids=["not installed", "cannot start"])
def test_without_the_package_only_session_start_speaks_and_nothing_waits(run, script):
    assert run("post-edit", script, payload=PAYLOAD.rstrip()) == b""
    assert "uv tool install git+" in json.loads(run("session-start", script))["systemMessage"]


@pytest.mark.parametrize("run", ["sh", "bash"], indirect=True)
def test_without_the_package_a_large_payload_is_still_read(run):
    assert run("post-edit", payload=PAYLOAD * 100_000) == b""


@pytest.mark.parametrize(
    ("source", "requirement"),
    [
        ("https://git.example.com/a/kc.git", "git+https://git.example.com/a/kc.git"),
        ("git+https://bot:token@git.example.com/kc", "git+https://git.example.com/kc"),
        ("git@git.example.com:a/kc.git", "git+ssh://git@git.example.com/a/kc.git"),
        ("gh:a/kc", "git+https://github.com/a/kc"),
        ("/home/dev/kc", "git+URL"),
        ("https://git.example.com/'$(id)'.git", "git+URL"),
    ],
)
def test_a_teammate_is_told_the_url_where_it_is_known(box, source, requirement):
    rendered = render("shop", ANSWERS, {}, Findings(Origin(source, "0" * 40), [], True))
    command = json.loads(rendered[SETTINGS])["hooks"]["SessionStart"][0]["hooks"][0]["command"]

    done = box.run("sh", "-c", command, env={"PATH": "/usr/bin:/bin"})

    message = json.loads(done.stdout)["systemMessage"]
    assert f"uv tool install {requirement} (or pipx install {requirement})" in message
    assert ("URL is" in message) == (requirement == "git+URL")
    assert recognise(command).is_usual


def test_claude_code_runs_them_in_powershell(box, kb, cli, claude):
    path = f"{box.env['PATH']}:{shell_path('pwsh').removesuffix('/pwsh')}"
    kb.principle("Serve small cafés")
    kb.learn("Totals are integer cents", entities=["cart.py"])
    cli("init", "--merge")
    settings = parsed(box, SETTINGS)
    for groups in settings["hooks"].values():
        for group in groups:
            group["hooks"][0] |= {"shell": "powershell", "timeout": 60}
    box.write(SETTINGS, settings)

    write = use("Write", file_path=box.project / "cart.py", content="")
    session = claude.run("Add a cart", write, env=OFFLINE | {"PATH": path})

    assert {event["outcome"] for event in session.events("hook_response")} == {"success"}
    assert "Serve small cafés" in session.prompts[0].text
    assert "Totals are integer cents" in session.prompts[-1].text
