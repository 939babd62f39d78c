"""Split a command line of sh or PowerShell into simple commands, without running or expanding it.

shlex knows neither redirections nor here-documents, and takes quadratic time on a long word.
"""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_MOST_EXAMINED = 20_000
_SH_TOKEN = r"""(?sx)
  (?:[ \t\r]++|\\\n)*+ (?:
    (?P<comment>\#[^\n]*+)
  | (?P<redirect>\d?(?:<<<|<<-?|[<>]&|>>|>\||[<>](?!\())|&>>?)
  | (?P<operator>\|\||\|&|&&|[$<>]\(|[|&;()`\n])
  | (?P<word>(?:[^ \t\r\n|&;()<>`'"\\$]++|\$(?!\()|\\.?|'[^']*+'|"(?:[^"\\]++|\\.)*+")++)
  | (?P<unclosed>['"].*+)
  )
"""
_SH_QUOTED = r"""(?s)\$?'([^']*+)'|"((?:[^"\\]++|\\.)*+)"|\\(.?)"""
_POWERSHELL_TOKEN = r"""(?sx)
  (?:[ \t\r,]++|`\r?\n)*+ (?:
    (?P<comment>\#[^\n]*+|@'\r?\n.*?(?:\n'@|\Z)|@"\r?\n.*?(?:\n"@|\Z))
  | (?P<redirect>[\d*]?(?:>&|>>|>)|<)
  | (?P<operator>\|\||&&|[$@]\(|[|&;(){}\n])
  | (?P<word>(?:[^ \t\r\n,|&;(){}<>`'"$]++|\$\{[^}]*+\}|\$(?!\()|`.?|'[^']*+'|"(?:[^"`]++|`.)*+")++)
  | (?P<unclosed>['"].*+)
  )
"""
_POWERSHELL_QUOTED = r"""(?s)'((?:[^']++|'')*+)'|"((?:[^"`]++|`.|"")*+)"|`(.?)"""
_PIPES = ("|", "|&")
_SUBSTITUTIONS = ("$(", "<(")


class SimpleCommand:
    """One simple command. Its `words` have lost their quotes, and hold no redirection.

    `is_fed`: its input is a pipe, or text on the command line.
    `is_captured`: its output goes to a pipe, a file or another command's arguments.
    `has_open_quote`: the line ends inside a quotation, so a shell would refuse it.
    `inputs` and `outputs` are the files that it is redirected from and to.
    """

    def __init__(self, is_fed: bool) -> None:
        self.words: list[str] = []
        self.inputs: list[str] = []
        self.outputs: list[str] = []
        self.is_fed = is_fed
        self.is_captured = False
        self.has_open_quote = False


def commands_in(line: str, *, powershell: bool = False) -> list[SimpleCommand]:
    """Return the commands of `line` in order. Comments and here-documents are left out."""
    commands = [SimpleCommand(is_fed=False)]
    for kind, text in _tokens(line[:_MOST_EXAMINED], powershell):
        command = commands[-1]
        if kind == "operator":
            commands.append(_next_command(command, text))
        elif kind in ("word", "unclosed"):
            command.words.append(text)
            command.has_open_quote = kind == "unclosed"
        else:
            _redirect(command, kind, text)
    return [command for command in commands if command.words]


def _next_command(previous: SimpleCommand, operator: str) -> SimpleCommand:
    previous.is_captured |= operator in _PIPES
    # A pipe still feeds what follows a line break or an opening bracket.
    command = SimpleCommand(operator in _PIPES or (previous.is_fed and not previous.words))
    command.is_captured = operator in _SUBSTITUTIONS
    return command


def _redirect(command: SimpleCommand, operator: str, target: str) -> None:
    if "<<" in operator:
        command.is_fed = True
    elif operator.endswith("<"):
        command.inputs.append(target)
    elif not operator.endswith("&"):
        command.outputs.append(target)
        command.is_captured |= operator[0] in "1>&*"


def _tokens(line: str, powershell: bool) -> Iterator[tuple[str, str]]:
    """Yield each token's kind and text. The kind of a redirection's target is its operator."""
    token_at = re.compile(_POWERSHELL_TOKEN if powershell else _SH_TOKEN).match
    unquote = _unquote_powershell if powershell else _unquote_sh
    position, redirect = 0, ""
    here_documents: list[str] = []
    while token := token_at(line, position):
        position, kind = token.end(), token.lastgroup or ""
        if kind == "word":
            word = unquote(token[kind])
            if redirect in ("<<", "<<-"):
                here_documents.append(word)
            yield redirect or kind, word
        elif kind == "unclosed":
            yield kind, token[kind][1:]
        elif kind == "operator":
            yield kind, token[kind]
            while token[kind] == "\n" and here_documents:
                position = _after_line(line, position, here_documents.pop(0))
        redirect = token[kind] if kind == "redirect" else ""


def _after_line(text: str, position: int, wanted: str) -> int:
    while (end := text.find("\n", position)) >= 0:
        if text[position:end].strip() == wanted:
            return end + 1
        position = end + 1
    return len(text)


def _unquote_sh(word: str) -> str:
    if "'" in word or "\\" in word:
        return re.sub(_SH_QUOTED, _inside_sh_quotes, word)
    return word.replace('"', "")


def _inside_sh_quotes(match: re.Match[str]) -> str:
    single, double, escaped = match.groups()
    if double is not None:
        return re.sub(r'\\([$`"\\])|\\\n', r"\1", double) if "\\" in double else double
    return single if single is not None else escaped.replace("\n", "")


def _unquote_powershell(word: str) -> str:
    def inside(match: re.Match[str]) -> str:
        single, double, escaped = match.groups()
        if double is not None:
            return re.sub(r'(?s)[`"](.)', r"\1", double)
        return single.replace("''", "'") if single is not None else escaped

    is_quoted = "'" in word or '"' in word or "`" in word
    return re.sub(_POWERSHELL_QUOTED, inside, word) if is_quoted else word
