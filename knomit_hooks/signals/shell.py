"""The former place of `knomit_hooks.base.shell`, kept so that its names still import."""

from knomit_hooks.base.shell import Command, commands_in

__all__ = ["Command", "commands_in"]
