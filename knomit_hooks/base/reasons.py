"""Every reason that a hook can give for doing nothing, or only part of its work.

Each is declared here once, with its class and meaning. Doctor, session start and the manual's
tables read this list. A reason is a string, so `KnomitError(reasons.BUSY, ...)` takes one.
"""

from __future__ import annotations

# There was nothing to do. Doctor shows these as fine.
ROUTINE = "routine"
# It stays broken until a person acts, so session start says so.
SET_UP = "set-up"
# Something went wrong, and may pass. Doctor warns of these.
FAULT = "fault"

DECLARED: dict[str, Reason] = {}


class Reason(str):
    """A stable word with its `kind` and its `meaning`, which is a line of the manual.

    `voids_index` says that the fact index may now hold the facts of some other repo.
    """

    kind: str
    meaning: str
    voids_index: bool


def lookup(word: str) -> Reason:
    """Return the declaration of `word`. One that a later release recorded counts as a fault."""
    return DECLARED.get(word) or _build(word, FAULT, "", voids_index=False)


def is_routine(word: str) -> bool:
    """Say whether a hook that gave this reason simply had nothing to do."""
    return lookup(word).kind == ROUTINE


def of_kind(kind: str) -> list[Reason]:
    """List one class of reasons, in the order of their declaration."""
    return [reason for reason in DECLARED.values() if reason.kind == kind]


def _build(word: str, kind: str, meaning: str, *, voids_index: bool) -> Reason:
    reason = Reason(word)
    reason.kind, reason.meaning, reason.voids_index = kind, meaning, voids_index
    return reason


def _declare(kind: str, word: str, meaning: str, *, voids_index: bool = False) -> Reason:
    DECLARED[word] = _build(word, kind, meaning, voids_index=voids_index)
    return DECLARED[word]


DISABLED = _declare(
    ROUTINE,
    "disabled",
    "`KNOMIT_DISABLE_HOOKS` names the hook, `KNOMIT_READ_FACTS` is 0, or the MCP entry is disabled "
    "and has variables in its address",
)
OTHER_TOOL = _declare(
    ROUTINE, "other_tool", "The payload is from a tool that this hook does not answer"
)
OTHER_AGENT = _declare(
    ROUTINE, "other_agent", "The agent that ran the hook has no use for it, or nothing to give it"
)
TOOL_FAILED = _declare(ROUTINE, "tool_failed", "The read or the edit did not happen")
REPEATED = _declare(
    ROUTINE,
    "repeated",
    "Another run of the hook answers, from a second file in Copilot CLI or event in Gemini CLI",
)
OUTSIDE_PROJECT = _declare(ROUTINE, "outside_project", "The file is not in the project")
NO_EDITS = _declare(ROUTINE, "no_edits", "The shell command changed no file that a fact is about")
FACT_FILE = _declare(ROUTINE, "fact_file", "The file is itself a fact")
NO_FACTS = _declare(ROUTINE, "no_facts", "No fact is about the file, or the store is empty")
ALREADY_MENTIONED = _declare(
    ROUTINE, "already_mentioned", "This agent has been told of the file's facts"
)
ALLOWANCE_SPENT = _declare(
    ROUTINE, "allowance_spent", "Reads have told this agent all they may until its next compaction"
)
INDEX_BEHIND = _declare(
    ROUTINE, "index_behind", "The index is still being filled; the next edit catches up"
)
QUEUE_UNCOUNTED = _declare(
    ROUTINE, "queue_uncounted", "The facts were not kept waiting for a slow count of the proposals"
)
NO_ANSWERS = _declare(ROUTINE, "no_answers", "No question got an answer that decides it")
NO_INTENTS = _declare(ROUTINE, "no_intents", "Nothing since the last compaction is worth capturing")
NO_FINDINGS = _declare(ROUTINE, "no_findings", "Nothing new met a threshold")
CATCHING_UP = _declare(
    ROUTINE, "catching_up", "The transcript is too long for one turn; the next reads on"
)

UNMERGED = _declare(
    SET_UP, "unmerged", "The knomit entry is still in its companion file: `knomit-hooks merge`"
)
UNBOUND = _declare(
    SET_UP, "unbound", "Nothing names a repo or lens: `knomit-hooks init --merge --repo NAME`"
)
MULTIPLE_KNOMIT_SERVERS = _declare(
    SET_UP, "multiple_knomit_servers", "Keep one knomit entry in `.mcp.json`"
)
INVALID_MCP_JSON = _declare(
    SET_UP, "invalid_mcp_json", "Fix `.mcp.json` at the place that the message names"
)
INVALID_ADDRESS = _declare(
    SET_UP, "invalid_address", "Fix the server's address, in the place that the message names"
)
REPO_NOT_FOUND = _declare(
    SET_UP,
    "repo_not_found",
    "Create the repo with the `code` preset, or bind to another",
    voids_index=True,
)
LENS_NOT_FOUND = _declare(SET_UP, "lens_not_found", "Create the lens, or bind to another")
LENS_UNRESOLVED = _declare(
    SET_UP,
    "lens_unresolved",
    "The lens is missing, or its server is down. Only the first is announced",
    voids_index=True,
)
UNAUTHORIZED = _declare(
    SET_UP,
    "unauthorized",
    "The server wants a login, and the hooks hold no credentials. `knomit-hooks init --merge "
    "--bridge kb` restores the skills, and ends the announcements",
)
STORE_UNUSABLE = _declare(
    SET_UP,
    "store_unusable",
    "`.knomit` is a link or a file, or is in a later format: see the message",
    voids_index=True,
)

SERVER_UNREACHABLE = _declare(
    FAULT, "server_unreachable", "Nothing answered at the server's address"
)
SERVER_TIMEOUT = _declare(FAULT, "server_timeout", "The server did not answer in time")
SERVER_ERROR = _declare(FAULT, "server_error", "The server answered with a 5xx")
UNEXPECTED_STATUS = _declare(
    FAULT, "unexpected_status", "The server answered with a status that knomit does not give here"
)
REPLY_NOT_JSON = _declare(FAULT, "reply_not_json", "The server's reply was not JSON")
UNEXPECTED_REPLY = _declare(FAULT, "unexpected_reply", "The server's reply had the wrong shape")
SERVER_INDEXING = _declare(
    FAULT, "server_indexing", "The server is still indexing, and lists only some facts until then"
)
FACTS_CHANGING = _declare(
    FAULT,
    "facts_changing",
    "Facts kept changing while they were listed; the next refresh tries again",
)
INVALID_PAYLOAD = _declare(
    FAULT, "invalid_payload", "The input is not JSON, or fails its schema in `schemas/`"
)
UNKNOWN_EVENT = _declare(FAULT, "unknown_event", "There is no hook of that name")
UNKNOWN_AGENT = _declare(FAULT, "unknown_agent", "`--agent` names no agent that is known")
UNREADABLE_PATCH = _declare(
    FAULT, "unreadable_patch", "The agent's patch cannot be read, so the files' times were used"
)
INVALID_SETTING = _declare(
    FAULT,
    "invalid_setting",
    "A threshold is not a whole number of 2 or more, or `KNOMIT_READ_FACTS` one of 0 or more",
)
INVALID_SETTINGS = _declare(
    FAULT,
    "invalid_settings",
    "A settings file is not valid JSON. Like Claude Code, the hook goes on without it",
)
TOO_LARGE = _declare(FAULT, "too_large", "An input is past a [limit](../privacy.md#limits)")
NO_TRANSCRIPT = _declare(FAULT, "no_transcript", "The transcript is missing")
UNREADABLE_TRANSCRIPT = _declare(FAULT, "unreadable_transcript", "The transcript cannot be read")
INVALID_TRANSCRIPT = _declare(FAULT, "invalid_transcript", "The file is not a transcript")
UNKNOWN_FORMAT = _declare(
    FAULT, "unknown_format", "The transcript is in a format that this release does not read"
)
UNSAFE_PATH = _declare(
    FAULT, "unsafe_path", "A folder that we write to, or something in it, is a symbolic link"
)
NEWER_FORMAT = _declare(FAULT, "newer_format", "A file, or a line of one, is from a later release")
UNREADABLE_FILE = _declare(FAULT, "unreadable_file", "A file cannot be read")
UNWRITABLE_QUEUE = _declare(
    FAULT, "unwritable_queue", "The proposals' folder is read-only, or the disk is full"
)
UNWRITABLE_STATE = _declare(
    FAULT, "unwritable_state", "The state directory is read-only, or the disk is full"
)
INDEX_UNUSABLE = _declare(FAULT, "index_unusable", "The fact index cannot be opened or written")
STALE_UNCHECKED = _declare(
    FAULT,
    "stale_unchecked",
    "The facts were given, but the check for stale ones failed or ran out of time",
)
EDIT_UNCHECKED = _declare(
    FAULT,
    "edit_unchecked",
    "A changed file was too large for the facts' checks, or time ran out. The agent was told",
)
IO_ERROR = _declare(FAULT, "io_error", "The system refused some other read or write")
BUSY = _declare(FAULT, "busy", "Another process held a lock for too long")
NO_GIT = _declare(FAULT, "no_git", "git is not installed")
GIT_FAILED = _declare(FAULT, "git_failed", "git failed, or took too long")
INTERNAL_ERROR = _declare(
    FAULT,
    "internal_error",
    "A bug. The message holds the places in the code, and none of your data",
)
