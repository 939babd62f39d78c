"""The two programs. Hooks run on every edit, so they are dispatched before anything is imported."""

import gc
import os
import sys

_HELP_FLAGS = ("-h", "--help")
# Most hooks are over before they have made this many, and so never pay for a collection. A command
# that holds every fact is spared walking them again and again.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main(arguments: list[str] | None = None) -> int:
    """Run `knomit-hooks`, and return its exit code."""
    arguments = sys.argv[1:] if arguments is None else arguments
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if arguments[:1] == ["hook"] and not any(flag in arguments for flag in _HELP_FLAGS):
        from knomit_hooks.hooks.runner import run_hook

        run_hook(*_hook_and_agent(arguments[1:]))
        # Skips the interpreter's clean-up, and any request that has outlived its deadline.
        os._exit(0)
    import atexit

    from knomit_hooks.cli.commands import run_command

    # The interpreter would otherwise collect several times on its way out.
    atexit.register(gc.freeze)
    return run_command(arguments)


def _hook_and_agent(arguments: list[str]) -> tuple[str, str | None]:
    """Read `EVENT [--agent AGENT]` without argparse, which is slow to import and exits 2."""
    words = [part for argument in arguments for part in argument.split("=", 1)]
    agent = None
    if "--agent" in words:
        at = words.index("--agent")
        agent = "".join(words[at + 1 : at + 2])
        del words[at : at + 2]
    return "".join(words[:1]), agent


def bridge_main() -> int:
    """Run `knomit-bridge`, and return its exit code."""
    arguments = sys.argv[1:]
    if arguments[:2] == ["claude", "init"]:
        return main(["init", "--auto-if-new", *arguments[2:]])
    if arguments[:1] == ["claude"]:
        return main(arguments[1:])
    from knomit_hooks.cli.relay import run_relay

    return run_relay(arguments)
