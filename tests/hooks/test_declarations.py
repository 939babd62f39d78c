"""Hooks and skip reasons are each declared once, and the rest of the code keeps to that."""

import ast
import importlib

import pytest

from knomit_hooks.agents.api import agent_named
from knomit_hooks.agents.claude.triggers import TRIGGERS
from knomit_hooks.agents.hook_table import HOOKS
from knomit_hooks.base import reasons, schema
from knomit_hooks.hooks.runner import dispatch
from tests.support.sandbox import REPOSITORY

# These are handled where they are raised, or only a command can give them.
NEVER_A_HOOKS = {
    "fact_not_found",
    "unknown_id",
    "fact_refused",
    "read_only",
    "repo_not_created",
    "ambiguous_fact",
    "invalid_verdict",
    "unknown_page",
    "unknown_draft",
    "unknown_root",
    "invalid_fact",
    "invalid_path",
    "unreadable_fact",
    "fact_changed",
    "store_unwritable",
    "unsupported",
    "no_session",
    "refused",
}


HOOK_PACKAGES = (
    *("hooks", "lessons", "lessons/signals", "agents", "agents/claude"),
    *("stores", "stores/server", "project", "base"),
)


def reasons_spelt_out_in(*folders):
    for folder in folders:
        for path in (REPOSITORY / "knomit_hooks" / folder).glob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                match node:
                    case ast.Call(ast.Name("KnomitError"), [ast.Constant(reason), *_]):
                        yield reason


@pytest.mark.parametrize("hook", HOOKS)
def test_a_declared_hook_has_its_function_and_its_schema(hook):
    assert callable(importlib.import_module(HOOKS[hook].module).respond)
    assert schema.load(hook)["type"] == "object"


def test_claude_code_runs_every_hook():
    assert list(TRIGGERS) == list(HOOKS)


def test_an_optional_trigger_is_not_among_the_events_that_a_hook_needs():
    def needed(hook):
        return tuple(trigger.event for trigger in TRIGGERS[hook] if not trigger.is_optional)

    assert needed("post-edit") == ("PostToolUse",)
    assert needed("propose-knowledge-update") == ("Stop", "SessionEnd")


def test_every_reason_that_a_hook_can_give_is_declared():
    raised = set(reasons_spelt_out_in(*HOOK_PACKAGES))

    assert raised - NEVER_A_HOOKS - set(reasons.DECLARED) == set()


def test_a_declared_reason_is_raised_by_its_constant():
    assert set(reasons_spelt_out_in(*HOOK_PACKAGES)) & set(reasons.DECLARED) == set()


def test_a_reason_from_a_later_release_counts_as_a_fault():
    assert reasons.is_routine("no_facts")
    assert reasons.lookup("sunspots").kind == reasons.FAULT


@pytest.mark.parametrize(
    ("name", "payload", "reason"),
    [
        ("post-ask", {"tool_response": {}}, "no_answers"),
        ("post-ask", {"tool_name": "Read"}, "other_tool"),
        ("post-ask", [], "invalid_payload"),
        ("post-lunch", {}, "unknown_event"),
    ],
)
def test_doing_nothing_is_an_outcome(box, capfd, name, payload, reason):
    outcome = dispatch(name, payload, agent_named().workspace(str(box.project)))

    assert (outcome.output, outcome.cause.reason) == ("", reason)
    assert capfd.readouterr() == ("", "")
