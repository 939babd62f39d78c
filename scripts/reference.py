"""Write the generated parts of the manual. `make docs` calls these through cog."""

import argparse
from collections.abc import Iterable, Iterator

from knomit_hooks.agents.claude.triggers import TRIGGERS
from knomit_hooks.agents.hook_table import HOOKS
from knomit_hooks.base import limits, reasons
from knomit_hooks.cli.commands import COMMANDS, build_parser
from knomit_hooks.lessons.signals.registry import SIGNALS
from knomit_hooks.project import settings

# The page explains these once, so a command only names them.
_COMMON_FLAGS = ("--json", "--dry-run")
_REASON_KINDS = {
    reasons.ROUTINE: "**Nothing to do.** `doctor` counts these as fine.",
    reasons.SET_UP: "**Someone must act.** The agent is asked to tell you when it starts.",
    reasons.FAULT: "**Faults.** `doctor` warns of these.",
}
_LIMITS = {
    "PAYLOAD_BYTES": "A hook's payload",
    "CONFIG_BYTES": "A configuration file, CLAUDE.md or a proposal",
    "TRANSCRIPT_LINE_BYTES": "One line of a transcript",
    "REST_REPLY_BYTES": "A REST reply",
    "MCP_MESSAGE_BYTES": "An MCP message",
    "QUEUE_RECORD_BYTES": "The queue's ledger, its decisions, or a verdict",
    "VERDICT_BYTES": "The input of `proposals sift`",
    "FACT_BYTES": "A local fact's file",
    "JSON_DEPTH": "Levels of nesting in JSON",
    "TITLE_CHARACTERS": "Characters in a title",
    "FACTS_IN_A_CALL": "Facts in one local `knomit_learn`",
}


def all_commands() -> Iterator[tuple[str, str, argparse.ArgumentParser]]:
    """Yield the name, the summary and the parser of each command and action of `knomit-hooks`."""
    return _commands_below(build_parser(chosen=list(COMMANDS)))


def _commands_below(
    parser: argparse.ArgumentParser,
) -> Iterator[tuple[str, str, argparse.ArgumentParser]]:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for choice in action._choices_actions:
                below = action.choices[choice.dest]
                yield choice.dest, choice.help, below
                for name, summary, inner in _commands_below(below):
                    yield f"{choice.dest} {name}", summary, inner


def command_reference() -> str:
    """List each command that does something itself, with its flags."""
    lines = []
    for name, summary, parser in all_commands():
        if any(_commands_below(parser)):
            continue
        shown = [a for a in parser._actions if a.dest != "help" and a.help != argparse.SUPPRESS]
        flags = [a for a in shown if a.option_strings and a.option_strings[0] not in _COMMON_FLAGS]
        usage = " ".join([name, *(_in_usage(action) for action in shown if action not in flags)])
        lines.append(f"- **`{usage}`**: {summary}")
        lines += [f"  - `{_flag(flag)}`: {flag.help % vars(flag)}" for flag in flags]
    return "\n".join(lines)


def _in_usage(action: argparse.Action) -> str:
    spelling = _flag(action) if action.option_strings else _value(action)
    return f"[{spelling}]" if action.nargs in (0, "?", "*") else spelling


def _flag(action: argparse.Action) -> str:
    name = action.option_strings[0]
    return name if action.nargs == 0 else f"{name} {_value(action)}"


def _value(action: argparse.Action) -> str:
    value = action.metavar or "|".join(action.choices or [action.dest.upper()])
    return f"{value}..." if action.nargs in ("+", "*") else value


def settings_table() -> str:
    rows = ((f"`{name}`", meaning) for name, meaning in settings.DESCRIPTIONS.items())
    return _table(("Variable", "Meaning"), rows)


def hooks_table() -> str:
    def events(name: str) -> str:
        return ", ".join(
            f"{on.event} ({', '.join(on.tools)})" if on.tools else on.event for on in TRIGGERS[name]
        )

    rows = ((f"`{name}`", events(name), hook.summary) for name, hook in HOOKS.items())
    return _table(("Hook", "Claude Code's event", "What it does"), rows)


def skip_reasons() -> str:
    return "\n\n".join(
        f"{heading}\n\n" + "\n".join(f"- `{one}`: {one.meaning}" for one in reasons.of_kind(kind))
        for kind, heading in _REASON_KINDS.items()
    )


def signals_table() -> str:
    rows = ((f"`{signal.name}`", signal.definition, signal.home) for signal in SIGNALS.values())
    return _table(("Signal", "What it is", "Its lesson belongs in"), rows)


def limits_table() -> str:
    rows = (
        (_LIMITS[name], limits.size(limit) if name.endswith("_BYTES") else str(limit))
        for name, limit in vars(limits).items()
        if name.isupper() and name not in ("KIB", "MIB")
    )
    return _table(("What", "Limit"), rows)


def _table(heading: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    first, *others = (f"| {' | '.join(row)} |" for row in (heading, *rows))
    return "\n".join([first, "|---" * len(heading) + "|", *others])
