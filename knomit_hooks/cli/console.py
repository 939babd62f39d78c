"""What the commands share: printing for people and for scripts, and opening the memory."""

import argparse
import functools
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from knomit_hooks.agents.api import agent_named
from knomit_hooks.base import text

if TYPE_CHECKING:
    from rich.console import Console

    from knomit_hooks.memory.api import Memory


def print_json(value: object) -> None:
    """Print JSON. What a terminal would obey or hide is escaped, and reads back the same."""
    printed = json.dumps(value, indent=2, ensure_ascii=False)
    escapes = {ord(c): json.dumps(c)[1:-1] for c in set(printed) if text.inert(c) != c}
    print(printed.translate(escapes) if escapes else printed)


def warn(*messages: str) -> None:
    """Print each message on stderr."""
    for message in messages:
        print(f"knomit-hooks: warning: {text.one_line(message)}", file=sys.stderr)


@contextmanager
def open_memory(*, needs_store: bool = True) -> Iterator["Memory"]:
    """Open the memory of the project that holds the working folder, and warn of its set-up.

    Without `needs_store`, a project that is bound to nothing is the command's to deal with.
    """
    from knomit_hooks.memory.api import Memory

    watch = functools.partial(progress_bar, "Reading facts")
    with Memory.open(agent_named(), watch=watch) as memory:
        warn(*memory.ignored_settings)
        if needs_store:
            warn_if_unnamed(memory, str(memory.binding.scope))
        yield memory


def warn_if_unnamed(memory: "Memory", name: str) -> None:
    """Warn if the repo's `name` is only a guess."""
    if memory.binding.entry is None:
        warn(f"nothing in {memory.project.root} names a repo, so its folder's name gives {name}")


def console(*, stderr: bool = False) -> "Console":
    """Return a console that prints text as it is, and is plain when piped or under NO_COLOR."""
    from rich.console import Console

    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr,
        force_terminal=is_terminal,
        color_system="auto" if is_terminal and not os.environ.get("NO_COLOR") else None,
        # Wrapping would break up a command that a script or a model is meant to copy.
        width=None if is_terminal else 10_000,
        markup=False,
        emoji=False,
        highlight=False,
    )


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function of (done, total) that draws a bar on stderr, if that is a terminal."""
    with staged_progress_bar(description) as update:
        yield functools.partial(update, description)


@contextmanager
def staged_progress_bar(first: str = "Starting") -> Iterator[Callable[[str, int, int], None]]:
    """Do as `progress_bar` does for work in stages, with a function of (stage, done, total)."""
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console(stderr=True), transient=True) as bar:
        task = bar.add_task(first, total=None)

        def update(stage: str, done: int, total: int) -> None:
            if stage != bar.tasks[0].description:
                bar.reset(task, description=stage, total=total)
            bar.update(task, completed=done, total=total)

        yield update


def positive_number(value: str) -> int:
    """Read an argument such as `--limit N`."""
    if not (value.isdecimal() and len(value) < 10 and int(value)):
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(value)
