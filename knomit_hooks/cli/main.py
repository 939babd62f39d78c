"""The two programs. Hooks run on every edit, so they are dispatched before anything is imported."""

import gc
import os
import sys

_HELP_FLAGS = ("-h", "--help")
# Most hooks are over before they have made this many, and so never pay for a collection.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main(arguments: list[str] | None = None) -> int:
    """Run `knomit-hooks`, and return its exit code."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments[:1] == ["hook"] and not any(flag in arguments for flag in _HELP_FLAGS):
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        from knomit_hooks.hooks.runner import run_hook

        run_hook(arguments[1] if len(arguments) > 1 else "")
        # Skips the interpreter's clean-up, and any request that has outlived its deadline.
        os._exit(0)
    from knomit_hooks.cli.commands import run_command

    return run_command(arguments)


def bridge_main() -> int:
    """Run `knomit-bridge`, and return its exit code."""
    arguments = sys.argv[1:]
    if arguments[:2] == ["claude", "init"]:
        return main(["init", "--auto-if-new", *arguments[2:]])
    if arguments[:1] == ["claude"]:
        return main(arguments[1:])
    from knomit_hooks.cli.relay import run_relay

    return run_relay(arguments)
