"""The two programs. Hooks run on every edit, so they are dispatched before anything is imported."""

import os
import sys

_HELP_FLAGS = ("-h", "--help")


def main(arguments: list[str] | None = None) -> int:
    """`knomit-hooks`."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments[:1] == ["hook"] and not any(flag in arguments for flag in _HELP_FLAGS):
        from knomit_hooks.hooks.runner import run_hook

        run_hook(arguments[1] if len(arguments) > 1 else "")
        # Skips the interpreter's clean-up, and any request that has outlived its deadline.
        os._exit(0)
    from knomit_hooks.cli.commands import run_command

    return run_command(arguments)


def bridge_main() -> int:
    """`knomit-bridge`."""
    arguments = sys.argv[1:]
    if arguments[:1] == ["claude"]:
        return main(arguments[1:])
    from knomit_hooks.cli.relay import run_relay

    return run_relay(arguments)
