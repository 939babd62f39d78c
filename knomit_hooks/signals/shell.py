"""Splitting a shell command line into simple commands, in one pass and without running it."""

from __future__ import annotations

import re

_MOST_EXAMINED = 20_000
_TOKEN = r"""(?sx)
  (?:[ \t\r]++|\\\n)*+ (?:
    (?P<comment>\#[^\n]*+)
  | (?P<redirect>\d?(?:<<<|<<-?|[<>]&|>>|>\||[<>](?!\())|&>>?)
  | (?P<operator>\|\||\|&|&&|[$<>]\(|[|&;()`\n])
  | (?P<word>(?:[^ \t\r\n|&;()<>`'"\\$]++|\$(?!\()|\\.?|'[^']*+'?|"(?:[^"\\]++|\\.?)*+"?)++)
  )
"""
_QUOTED = r"""(?s)\$?'([^']*+)'?|"((?:[^"\\]++|\\.?)*+)"?|\\(.?)"""


class Command:
    """`is_fed` is true of a command whose input is a pipe or text on the command line."""

    def __init__(self, is_fed: bool) -> None:
        self.words: list[str] = []
        self.is_fed = is_fed


def commands_in(line: str) -> list[Command]:
    """Return the commands of `line`, with quotes removed and redirections left out."""
    line = line[:_MOST_EXAMINED]
    token_at = re.compile(_TOKEN).match
    commands = [Command(is_fed=False)]
    position, redirect = 0, ""
    here_documents: list[str] = []
    while token := token_at(line, position):
        position, command, kind = token.end(), commands[-1], token.lastgroup or 0
        if kind == "redirect":
            redirect = token[kind]
            command.is_fed |= "<<" in redirect
        elif kind == "word":
            if not redirect:
                command.words.append(_unquote(token[kind]))
            elif redirect in ("<<", "<<-"):
                here_documents.append(_unquote(token[kind]))
            redirect = ""
        elif kind == "operator":
            # A pipe still feeds what follows a line break or an opening bracket.
            is_fed = token[kind] in ("|", "|&") or (command.is_fed and not command.words)
            commands.append(Command(is_fed))
            redirect = ""
            while token[kind] == "\n" and here_documents:
                position = _after_line(line, position, here_documents.pop(0))
    return [command for command in commands if command.words]


def _after_line(text: str, position: int, wanted: str) -> int:
    while (end := text.find("\n", position)) >= 0:
        if text[position:end].strip() == wanted:
            return end + 1
        position = end + 1
    return len(text)


def _unquote(word: str) -> str:
    is_quoted = "'" in word or '"' in word or "\\" in word
    return re.sub(_QUOTED, _quoted_text, word) if is_quoted else word


def _quoted_text(match: re.Match[str]) -> str:
    single, double, escaped = match.groups()
    if double is not None:
        return re.sub(r'\\([$`"\\])|\\\n', r"\1", double) if "\\" in double else double
    return single if single is not None else escaped.replace("\n", "")
