"""Recognising knomit's entries among MCP servers, and the repo or lens that each names.

The bridge is found behind whatever starts it: uvx, env, sh -c or docker. Its arguments are read by
the parser that the relay itself uses, so that the two cannot disagree.
"""

from __future__ import annotations

import os
import re

from knomit_hooks.base import jsondata, reasons, schema, text
from knomit_hooks.base.errors import KnomitError, conceal
from knomit_hooks.project.root import MCP_JSON

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from knomit_hooks.project.settings import Settings

BRIDGE = "knomit-bridge"
KB = "kb"
SERVERS = "mcpServers"
# The relay's flags that take a value.
VALUE_FLAGS = ("repo", "lens", "log")

_NAME_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyz0123456789_-")
_VARIABLE = r"\$\{(\w+)(?::-([^{}]*))?\}"
_SCHEMES = ("http://", "https://", "unix://")
_HTTP_TYPES = ("http", "streamable-http", "sse")
_MCP_ROUTE = r"(.+)/api/v1/(?:repos/([^/]+)/branches/.+|lenses/([^/]+))/mcp/?"
_ROUTES = ("/api/v1/repos/", "/api/v1/lenses/")
_WINDOWS_SUFFIXES = (".exe", ".cmd", ".bat")
_SCRIPTS = (".sh", ".bash", ".cmd", ".bat", ".ps1", ".py", ".js", ".mjs")


class Scope:
    """What a project is bound to: one repo, or one lens over several.

    `kind` is "repo" or "lens". `written` is the name before any variable in it was expanded.
    Use `name` to connect or compare, and str() to show: a variable's value may be a secret.
    """

    __slots__ = ("kind", "name", "written")

    def __init__(self, kind: str, name: str) -> None:
        self.kind = kind
        self.name = name
        self.written = name

    def __str__(self) -> str:
        return f'{self.kind} "{text.one_line(conceal(self.written), 80)}"'

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scope) and (self.kind, self.name) == (other.kind, other.name)

    def __hash__(self) -> int:
        return hash((self.kind, self.name))

    @property
    def is_lens(self) -> bool:
        return self.kind == "lens"


def is_valid_name(name: str) -> bool:
    """Say whether a repo or a lens can have this name."""
    return bool(name) and _NAME_CHARACTERS.issuperset(name)


def scope_from_flags(flags: dict[str, str]) -> Scope | None:
    """Return the scope that `--repo` or `--lens` names. Given both, the lens wins."""
    return next((Scope(kind, flags[kind]) for kind in ("lens", "repo") if kind in flags), None)


class Arguments:
    """A parsed command line. `spans` gives the positions that each flag and its value take up."""

    def __init__(self) -> None:
        self.flags: dict[str, str] = {}
        self.spans: dict[str, list[range]] = {}
        self.unknown_flags: list[str] = []
        self.words: list[str] = []


def parse_arguments(arguments: list[str]) -> Arguments:
    """Read `--repo x`, `-repo x` and `--repo=x` in any order. A missing value is ""."""
    parsed = Arguments()
    position = 0
    while position < len(arguments):
        position = _take_one(arguments, position, parsed)
    return parsed


class Launch:
    """One start of `program`, with the `arguments` and the `env` that the command line gives it.

    `start` is where those arguments begin among the entry's `args`. It is None when they are
    inside one string, as for `sh -c`, and so cannot be edited one by one.
    """

    __slots__ = ("arguments", "env", "program", "start")

    def __init__(
        self, program: str, arguments: list[str], start: int | None, env: dict[str, str]
    ) -> None:
        self.program = program
        self.arguments = arguments
        self.start = start
        self.env = env


def program_name(command: str) -> str:
    """Reduce `C:\\bin\\kb.exe` or `/usr/bin/kb` to `kb`."""
    name = command.replace("\\", "/").rpartition("/")[2].lower()
    return name[:-4] if name.endswith(_WINDOWS_SUFFIXES) else name


def find_launch(command: str, arguments: list[str]) -> Launch | None:
    """Say how this command line starts `knomit-bridge` or `kb`, if it does."""
    if (program := program_name(command)) in (BRIDGE, KB):
        return Launch(program, arguments, 0, {})
    return _among_words([command, *arguments]) or _inside_a_string([command, *arguments])


class McpEntry:
    """One connection to knomit, with its variables expanded.

    program        the bridge, even behind a launcher; else the command's name; "" for HTTP
    start          where that program's arguments begin in `args`; None if they cannot be edited
    unknown_flags  the flags that our bridge does not know
    definition     the entry as written, which is what a message may quote
    source         where it is written, in words for a message
    is_disabled    whether the user has told the agent not to run it
    """

    __slots__ = (
        *("definition", "env", "is_disabled", "key", "program", "scope", "source", "start"),
        *("unknown_flags", "url"),
    )

    def __init__(
        self, key: str, program: str, scope: Scope | None, url: str | None, env: dict[str, str]
    ) -> None:
        self.key = key
        self.program = program
        self.scope = scope
        self.url = url
        self.env = env
        self.start: int | None = None
        self.unknown_flags: list[str] = []
        self.definition: dict[str, Any] = {}
        self.source = MCP_JSON
        self.is_disabled = False

    def __str__(self) -> str:
        return f'the entry "{self.key}" in {self.source}'

    def variables(self, settings: Settings) -> dict[str, str]:
        """Map each variable that was expanded into this entry to its value."""
        written = repr(self.definition)
        names = [match[1] for match in re.finditer(_VARIABLE, written)] if "${" in written else []
        return {name: value for name in names if (value := settings.get(name)) is not None}

    def expanded_with(self, settings: Settings) -> McpEntry:
        """Read the entry again, with other variables."""
        return _read_entry(self.key, self.definition, expand(self.definition, settings))

    def as_written(self) -> McpEntry:
        """Read the entry again, with no variable expanded."""
        return _read_entry(self.key, self.definition, self.definition)


def read_config(path: str) -> Any:
    """Parse a .mcp.json. A blank one is an error: its writer may have been cut off."""
    if os.path.islink(path) and not os.path.exists(path):
        target = text.one_line(os.readlink(path), 300)
        raise KnomitError(
            reasons.INVALID_MCP_JSON,
            f"{path} is a link to {target}, which is missing or out of reach; "
            "restore that file, or replace the link",
        )
    return jsondata.read(path, reasons.INVALID_MCP_JSON, may_be_blank=False)


def read_entries(path: str, settings: Settings) -> list[McpEntry]:
    """Return knomit's entries in the .mcp.json at `path`, which need not exist."""
    return find_entries(read_config(path), path, settings)


def find_entries(config: Any, source: str, settings: Settings) -> list[McpEntry]:
    """Return the entries that are surely knomit's or, failing those, the ones named like it."""
    schema.validate(config, schema.load("mcp"), source, reasons.INVALID_MCP_JSON)
    written = config.get(SERVERS, {})
    servers = {k: expand(v, settings) for k, v in written.items() if isinstance(v, dict)}
    keys = [key for key, server in servers.items() if _is_surely_knomit(key, server)]
    keys = keys or [key for key in servers if is_knomit_key(key)]
    for key in keys:
        _validate(servers[key], f'{source}, "{key}"')
    return [_read_entry(key, written[key], servers[key]) for key in keys]


def entries_from(path: str, servers: dict[str, Any], settings: Settings) -> list[McpEntry]:
    """Return knomit's among the `servers` of another file than .mcp.json."""
    entries = find_entries({SERVERS: servers}, path, settings) if servers else []
    for entry in entries:
        entry.source = path
    return entries


def expand(value: Any, settings: Settings) -> Any:
    """Expand `${VAR}` and `${VAR:-default}` as Claude Code does: one that is unset stays."""

    def substitute(match: re.Match[str]) -> str:
        choices = (settings.get(match[1]), match[2], match[0])
        return next(choice for choice in choices if choice is not None)

    if isinstance(value, dict):
        return {key: expand(child, settings) for key, child in value.items()}
    if isinstance(value, list):
        return [expand(child, settings) for child in value]
    if isinstance(value, str) and "${" in value:
        return re.sub(_VARIABLE, substitute, value)
    return value


def is_knomit_key(key: str) -> bool:
    """Say whether a server's key is one that knomit's tools or ours would give it."""
    return key == "knomit" or key.startswith("knomit-")


def command_line(server: dict[str, Any]) -> list[str]:
    """Return the command and arguments of any server, however malformed."""
    arguments = server.get("args", [])
    words = arguments if isinstance(arguments, list) else [arguments]
    return [str(word) for word in (server.get("command", ""), *words)]


def misplaced_servers(config: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Find the servers outside `mcpServers`, at the top or one level down, by their keys.

    Other editors list servers there, and Claude Code loads none of them.
    """
    outside = {key: value for key, value in config.items() if key != SERVERS}
    groups = [outside, *(v for v in outside.values() if isinstance(v, dict) and not _is_server(v))]
    return {key: server for group in groups for key, server in group.items() if _is_server(server)}


def find_near_miss(config: dict[str, Any], source: str) -> KnomitError | None:
    """Say which server in a parsed .mcp.json seems meant for knomit, if any does.

    While a project has one, neither its folder's name nor a personal entry may stand in for it.
    """
    for key, server in misplaced_servers(config).items():
        if _seems_meant_for_knomit(key, server):
            return KnomitError(
                reasons.INVALID_MCP_JSON,
                f'{source} has "{text.one_line(key, 80)}" outside "{SERVERS}", where Claude Code '
                "does not look for servers; move it there",
            )
    for key, server in config.get(SERVERS, {}).items():
        if _seems_meant_for_knomit(key, server if isinstance(server, dict) else {"args": server}):
            return KnomitError(
                reasons.UNBOUND,
                f'the entry "{text.one_line(key, 80)}" in {source} may be knomit\'s, but the hooks '
                'cannot tell its repo. If it is, give it the key "knomit" and `--repo NAME`; '
                "if not, run `knomit-hooks init --merge --repo NAME`",
            )
    return None


def _take_one(arguments: list[str], start: int, parsed: Arguments) -> int:
    argument, end = arguments[start], start + 1
    if not argument.startswith("-"):
        parsed.words.append(argument)
        return end
    name, equals, value = argument.lstrip("-").partition("=")
    following = arguments[end] if end < len(arguments) and not equals else None
    if name not in VALUE_FLAGS:
        parsed.unknown_flags.append(argument)
        # Another release's flag may have a value, which must not be taken for the address.
        return end + 1 if following and _could_be_a_value(following) else end
    if following is not None and not following.startswith("--"):
        value, end = following, end + 1
    parsed.flags[name] = value
    parsed.spans.setdefault(name, []).append(range(start, end))
    return end


def _could_be_a_value(word: str) -> bool:
    return not word.startswith("-") and "://" not in word


def _among_words(words: list[str]) -> Launch | None:
    # From the end, since a launcher may name the package before the program.
    for position in reversed(range(len(words))):
        before, after = words[:position], words[position + 1 :]
        if (program := _program_in(words[position])) and _is_run(words[position], before, after):
            return Launch(program, after, position, _assignments(before))
    return None


def _assignments(words: list[str]) -> dict[str, str]:
    """Collect our variables from words such as `KNOMIT_SERVER=URL`, for env, docker or a shell."""
    parts = (word.removeprefix("--env=").partition("=") for word in words)
    return {name: value for name, _, value in parts if name.startswith("KNOMIT_") and value}


def _program_in(word: str) -> str | None:
    """Recognise a program by its path, or as a package or image with a version after its name."""
    if word.startswith(("-", "http://", "https://", "unix://")):
        return None
    name = program_name(word)
    if name.startswith(BRIDGE) and name[len(BRIDGE) :][:1] in "@=:~" and " " not in name:
        return BRIDGE
    return KB if name == KB else None


def _is_run(word: str, before: list[str], after: list[str]) -> bool:
    """Tell a program from a flag's value, or from a folder that happens to have its name."""
    if before and before[-1].startswith("-") and before[-1].lstrip("-") in VALUE_FLAGS:
        return False
    if "/" not in word and "\\" not in word and program_name(word) != KB:
        return True
    given = parse_arguments(after)
    return bool(given.flags) or any("://" in word or word == "local" for word in given.words)


def _inside_a_string(words: list[str]) -> Launch | None:
    """Look into each word that is itself a command line, for a shell to run."""
    for position, word in enumerate(words):
        if " " not in word or not (BRIDGE in word or f"{KB} -" in word):
            continue
        earlier = words[:position]
        for inner in _commands_in(word, parameters=words[position + 2 :]):
            if launch := _among_words(inner) or _inside_a_string([w for w in inner if w != word]):
                env = _assignments(earlier) | launch.env
                return Launch(launch.program, launch.arguments, None, env)
            earlier += inner
    return None


def _commands_in(line: str, parameters: list[str]) -> list[list[str]]:
    """Return the words of each command in `line`, with `parameters` in the place of "$@"."""
    # Few entries get here, and the lexer's patterns take time to compile.
    from knomit_hooks.base.shell import commands_in

    # A backslash separates folders on Windows.
    commands = commands_in(line.replace("\\ ", "_").replace("\\", "/"))
    return [
        [part for word in command.words for part in (parameters if word == "$@" else [word])]
        for command in commands
    ]


def _validate(server: dict[str, Any], source: str) -> None:
    if "command" not in server and not {"type", "url"} <= server.keys():
        # The schema says so too, but its error would not name what is missing.
        raise KnomitError(
            reasons.INVALID_MCP_JSON, f'{source}: it needs a "command", or a "type" and a "url"'
        )
    schema.validate(server, schema.load("mcp", "entry"), source, reasons.INVALID_MCP_JSON)


def _is_surely_knomit(key: str, server: dict[str, Any]) -> bool:
    launch = _launch(server)
    if launch is None:
        return _mcp_route(server) is not None
    if launch.program == KB:
        # Other tools have this name too.
        scope = scope_from_flags(parse_arguments(launch.arguments).flags)
        return is_knomit_key(key) or scope is not None
    return True


def _launch(server: dict[str, Any]) -> Launch | None:
    command, *arguments = command_line(server)
    return find_launch(command, arguments)


def _mcp_route(server: dict[str, Any]) -> re.Match[str] | None:
    """Find a knomit MCP URL that Claude Code connects to, or hands to a proxy like mcp-remote."""
    is_http = server.get("type") in _HTTP_TYPES
    for word in [str(server.get("url", ""))] if is_http else command_line(server):
        url = word.partition("?")[0]
        could_match = "/api/v1/" in url and url.rstrip("/").endswith("/mcp") and len(url) <= 2048
        if could_match and (route := re.fullmatch(_MCP_ROUTE, url)):
            return route
    return None


def _read_entry(key: str, written: dict[str, Any], server: dict[str, Any]) -> McpEntry:
    launch = _launch(server)
    if (route := _mcp_route(server)) and (launch is None or server.get("type") in _HTTP_TYPES):
        url, repo, lens = route.groups()
        entry = McpEntry(key, "", Scope("lens", lens) if lens else Scope("repo", repo), url, {})
    else:
        entry = _read_command(key, server, launch or _unknown_launch(server))
    entry.definition = written
    if entry.scope and written != server:
        unexpanded = entry.as_written().scope
        entry.scope.written = unexpanded.name if unexpanded else "${…}"
    return entry


def _unknown_launch(server: dict[str, Any]) -> Launch:
    """Take a command that is only named like knomit's, such as `go run ./bridge`, at its word."""
    command, *arguments = command_line(server)
    return Launch(program_name(command), arguments, 0, {})


def _read_command(key: str, server: dict[str, Any], launch: Launch) -> McpEntry:
    arguments = parse_arguments(launch.arguments)
    words = arguments.words
    if launch.program not in (BRIDGE, KB):
        # It has words of its own, which are no address.
        words = [word for word in words if word.startswith(_SCHEMES) or word == "local"]
    url = words[-1] if words else None
    env = server.get("env", {}) | launch.env
    entry = McpEntry(key, launch.program, scope_from_flags(arguments.flags), url, env)
    entry.start, entry.unknown_flags = launch.start, arguments.unknown_flags
    return entry


def _is_server(value: object) -> bool:
    return isinstance(value, dict) and any(
        isinstance(value.get(field), (str, list)) for field in ("command", "url")
    )


def _seems_meant_for_knomit(key: str, server: dict[str, Any]) -> bool:
    command, *arguments = command_line(server)
    url = str(server.get("url", ""))
    if "knomit" in f"{key} {command.rpartition('/')[2]} {url}".lower():
        return True
    if "KNOMIT_" in repr(server.get("env")) or any(route in url for route in _ROUTES):
        return True
    words = " ".join([command, *arguments]).split()
    given = parse_arguments(words)
    if "lens" in given.flags or _gives_knomit_flags(words):
        return True
    # Other servers take `--repo` too, but a script of the project's may well wrap the bridge.
    is_script = command.startswith(".") or any(word.endswith(_SCRIPTS) for word in words)
    return is_script and is_valid_name(given.flags.get("repo", ""))


def _gives_knomit_flags(words: list[str]) -> bool:
    """Say whether some word names a program, package or image of knomit's, and flags follow it."""
    first = next((at for at, word in enumerate(words) if "knomit" in word.lower()), len(words))
    return any(word.startswith("-") for word in words[first + 1 :])
