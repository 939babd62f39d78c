"""`knomit-bridge` as the MCP relay. Its flags are Go's, with one dash or two, so not argparse's."""

import logging
import os
import signal
import sys
from typing import NoReturn

from knomit_hooks import __version__
from knomit_hooks.base import files, text
from knomit_hooks.base.errors import KnomitError, UsageError, conceal_all
from knomit_hooks.cli.commands import guarded
from knomit_hooks.project.address import URL_ARGUMENT, Address, chosen_by_entry, not_an_address
from knomit_hooks.project.entries import (
    BRIDGE,
    Arguments,
    Scope,
    is_valid_name,
    parse_arguments,
    scope_from_flags,
)

HELP = """\
usage: knomit-bridge [--repo NAME | --lens NAME] [--log PATH] [URL]
       knomit-bridge claude init | claude hook EVENT
       knomit-bridge version

Serve the knomit tools over MCP on stdin and stdout, from a knomit server or the local store.
Your agent starts it, from .mcp.json or from its own MCP settings.
With neither --repo nor --lens, it serves whatever the project's hooks read.
`knomit-bridge claude COMMAND` is `knomit-hooks COMMAND`.

arguments:
  URL          the server (http://, https:// or unix://), or `local` for the facts in .knomit/
               (default: what the hooks use)

options, with one dash or two:
  --repo NAME  serve one repo, on its agent branch
  --lens NAME  serve a lens over several repos
  --log PATH   add a line to this file for each message, without its content
  --version    show the version and exit
  -h, --help   show this help and exit

example:
  knomit-bridge --repo shop http://localhost:19278"""

# Every module's logger is below this one.
log = logging.getLogger("knomit_hooks")


def run_relay(arguments: list[str]) -> int:
    """Run `knomit-bridge` with these arguments, and return its exit code."""
    return guarded(BRIDGE, lambda: _run(parse_arguments(arguments)))


def _run(arguments: Arguments) -> int:
    switches = {flag.lstrip("-") for flag in arguments.unknown_flags}
    if switches & {"h", "help"} or arguments.words == ["help"]:
        print(HELP)
    elif "version" in switches or arguments.words == ["version"]:
        print(f"{BRIDGE} {__version__}")
    else:
        _serve(_scope(arguments), _address(arguments), arguments)
    return 0


def _misuse(complaint: str) -> UsageError:
    return UsageError(f"{text.one_line(complaint)}; see `{BRIDGE} --help`")


def _scope(arguments: Arguments) -> Scope | None:
    if empty := [name for name, value in arguments.flags.items() if not value]:
        raise _misuse(f"--{empty[0]} needs a value")
    if {"repo", "lens"} <= arguments.flags.keys():
        raise _misuse("give --repo or --lens, not both")
    scope = scope_from_flags(arguments.flags)
    if scope and not is_valid_name(scope.name):
        # Claude Code has expanded any variable, and its value may be a secret.
        shown = Scope(scope.kind, conceal_all(scope.name))
        raise _misuse(f"there can be no {shown}: a name holds only a-z, 0-9, _ and -")
    if not scope and arguments.unknown_flags:
        # It may be a misspelt --repo, and then going on would serve another repo.
        raise _misuse(f"there is no flag {_names(arguments.unknown_flags)}")
    return scope


def _address(arguments: Arguments) -> Address | None:
    if len(arguments.words) > 1:
        raise _misuse("give at most one URL")
    try:
        return chosen_by_entry(next(iter(arguments.words), None), {})
    except KnomitError:
        error = not_an_address(conceal_all(arguments.words[0]), URL_ARGUMENT)
        raise _misuse(str(error)) from None


def _names(flags: list[str]) -> str:
    return ", ".join(flag.partition("=")[0] for flag in flags)


def _serve(scope: Scope | None, address: Address | None, arguments: Arguments) -> NoReturn:
    from knomit_hooks.mcp.destination import Destination
    from knomit_hooks.mcp.relay import Relay

    _start_logging(arguments.flags.get("log"))
    if arguments.unknown_flags:
        # An entry written by knomit's own tool may hold flags that only its bridge knows.
        log.warning("ignoring %s", _names(arguments.unknown_flags))
    if sys.stdin.isatty():
        log.warning("reading MCP messages, one a line; press Ctrl-D to stop, or see --help")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        Relay(Destination(scope, address), sys.stdout.buffer).run(sys.stdin.buffer)
    except KeyboardInterrupt:
        log.info("stopped before the session could be ended")
    # A normal exit would wait for the threads whose calls were abandoned.
    os._exit(0)


def _start_logging(path: str | None) -> None:
    """Send warnings to stderr and, given a `path`, all to that file. Neither gets content."""
    # A full disk must cost no more than the log.
    logging.raiseExceptions = False
    to_stderr = logging.StreamHandler(sys.stderr)
    to_stderr.setLevel(logging.WARNING)
    to_stderr.setFormatter(logging.Formatter(f"{BRIDGE}: %(message)s"))
    log.addHandler(to_stderr)
    if path is None:
        return
    try:
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
        descriptor = os.open(os.path.expanduser(path), flags, files.PRIVATE_FILE)
    except OSError as error:
        log.warning(
            "going on without the log %s: %s; give --log another path", path, error.strerror
        )
        return
    to_file = logging.StreamHandler(os.fdopen(descriptor, "a", encoding="utf-8", errors="replace"))
    to_file.setFormatter(logging.Formatter("%(asctime)s [%(process)d] %(message)s"))
    log.addHandler(to_file)
    log.setLevel(logging.INFO)
