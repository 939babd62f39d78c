"""Which worktree a running agent is in: its hooks are told, and leave word for its relay.

The record belongs to the agent's process, since one relay serves all of that process's
conversations. A relay knows only the first of them, so each conversation names its processes too.
"""

from knomit_hooks.base import state
from knomit_hooks.project.root import Checkout, Project, in_worktree

_RECORD = "whereabouts"
_MOST_CLIENTS = 8


def note(project: Project, client: str, conversation: str) -> None:
    """Record that `client` is in the project's checkout. Only a change is written."""
    if not (checkout := project.checkout):
        return
    record = {"top": checkout.top, "conversation": conversation}
    before = state.load(_of_client(checkout, client), _RECORD)
    if before == record:
        return
    state.save(_of_client(checkout, client), _RECORD, record)
    if before.get("conversation") != conversation:
        clients = [*_clients(checkout, conversation), client][-_MOST_CLIENTS:]
        state.save(_of_conversation(checkout, conversation), _RECORD, {"clients": clients})


def last_seen(project: Project, client: str) -> Project:
    """Return the project in the worktree where `client` was last seen, if that is still there."""
    if project.checkout is None:
        return project
    top = state.load(_of_client(project.checkout, client), _RECORD).get("top")
    found = in_worktree(project, top) if isinstance(top, str) else None
    return found if found and found.checkout and found.checkout.top == top else project


def client_of(project: Project, conversation: str, parent: str) -> str:
    """Name the client that started a relay in `conversation`. A launcher may be its `parent`."""
    clients = _clients(project.checkout, conversation) if project.checkout else []
    return parent if parent in clients or not clients else clients[-1]


def _clients(checkout: Checkout, conversation: str) -> list[str]:
    clients = state.load(_of_conversation(checkout, conversation), _RECORD).get("clients")
    return list(map(str, clients)) if isinstance(clients, list) else []


def _of_client(checkout: Checkout, client: str) -> str:
    return state.entry("clients", checkout.repository, "process", client)


def _of_conversation(checkout: Checkout, conversation: str) -> str:
    return state.entry("clients", checkout.repository, "conversation", conversation)
