"""`make demo`: two conversations in a small project, and what Claude is told at each step.

Claude Code, the hooks and git are real. The model follows a script, and the knomit server is the
test suite's stand-in. It all happens in a temporary HOME, which is deleted at the end.
"""

import json
import shlex
import tempfile

from tests.support.claude import Claude, Session
from tests.support.model import ScriptedModel, ask, use
from tests.support.sandbox import Sandbox
from tests.support.standin import StandIn

INTRODUCTION = """\
The knomit server in this demo is a stand-in, and the model follows a script, so it needs no server
and no API key. Claude Code and the hooks are real. It touches only a temporary folder."""

CART = '''\
"""What a customer is about to buy."""


def total(items):
    return sum(item.cents for item in items)
'''


def main() -> None:
    print(INTRODUCTION)
    with tempfile.TemporaryDirectory() as root, StandIn() as server, ScriptedModel() as model:
        box = Sandbox(root, server.url)
        set_up(box)
        add_facts(box, server)
        claude = Claude(box, model)
        first_conversation(claude)
        second_conversation(claude)
        heading("The lesson came up twice, so it leads the queue")
        command(box, "proposals", "list")
        heading("The edit has outrun a fact")
        command(box, "stale", exit_code=1)


def set_up(box: Sandbox) -> None:
    heading("Set up a project that has its own CLAUDE.md")
    box.write("CLAUDE.md", "# Shop\n\nRun the tests before you commit.\n")
    box.write("src/cart.py", CART)
    command(box, "init", "--merge", "--repo", "shop")
    box.commit()


def add_facts(box: Sandbox, server: StandIn) -> None:
    heading("The team knows two things. One cites its code with an anchor")
    anchor = command(box, "ref", "src/cart.py:4-5").strip()
    server.add_repo("shop")
    server.put(
        "shop",
        "kb/principles/pricing/5e1f0c2a.md",
        "The price shown is the price paid",
        domain=["global"],
        entities=["designer"],
    )
    server.put("shop", "kb/invariants/cart/9b7d41e3.md", "Cart totals exclude tax", refs=[anchor])


def first_conversation(claude: Claude) -> None:
    heading("A conversation")
    cart = claude.box.project / "src" / "cart.py"
    question = "Round tax on each line, or on the total?"
    with claude.session() as session:
        turn(
            session,
            "Add 20% tax to the cart total",
            ask(question, "Each line", "The total"),
            use("Read", file_path=cart),
            use("Edit", file_path=cart, old_string="in items)", new_string="in items) * 1.2"),
            "I multiplied the total by the float 1.2.",
            answers={question: "The total"},
        )
        turn(session, "no, use integer cents for money, not floats", "I will use integer cents.")
        compact(session, claude.model)


def second_conversation(claude: Claude) -> None:
    heading("Another conversation, on another day")
    with claude.session() as session:
        turn(session, "Add a discount", "I stored the discount as a float.")
        turn(session, "don't use floats for money, use integer cents", "Changed to integer cents.")


def turn(session: Session, words: str, *steps: object, **options: object) -> None:
    """Play one turn, and show the hooks' words and the agent's in the order that they came."""
    already_shown = len(session.received)
    print(f"\n> {words}")
    session.say(words, *steps, **options)
    show(session.received[already_shown:])


def compact(session: Session, model: ScriptedModel) -> None:
    """The client does not report PreCompact's output, but the summariser's prompt holds it."""
    already_shown = len(session.received)
    print("\n> /compact")
    session.compact()
    added = model.compaction_prompts[-1].news.partition("Additional Instructions:")[2]
    quote("PreCompact", "the summariser", added.strip().partition("\n\n")[0])
    show(session.received[already_shown:])


def show(messages: list[dict]) -> None:
    for message in messages:
        if message["type"] == "assistant":
            for block in message["message"]["content"]:
                print("\nClaude:", block.get("text") or f"(calls {block['name']})")
        elif message.get("subtype") == "hook_response" and message["stdout"]:
            show_hook(message["hook_name"], message["stdout"])


def show_hook(name: str, output: str) -> None:
    match json.loads(output) if output.startswith("{") else output:
        case {"systemMessage": words}:
            quote(name, "you", words)
        case {"hookSpecificOutput": {"additionalContext": words}} | words:
            quote(name, "Claude", words)


def quote(hook: str, listener: str, words: str) -> None:
    print(f"\n[{hook}] tells {listener}:")
    for line in words.strip().split("\n"):
        print(f"  | {line}".rstrip())


def command(box: Sandbox, *arguments: str, exit_code: int = 0) -> str:
    print(f"\n$ knomit-hooks {shlex.join(arguments)}")
    done = box.cli(*arguments)
    print((done.stdout + done.stderr).rstrip())
    if done.returncode != exit_code:
        raise SystemExit(f"The demo expected exit code {exit_code}, and got {done.returncode}.")
    return done.stdout


def heading(title: str) -> None:
    print(f"\n\n== {title} ==")


if __name__ == "__main__":
    main()
