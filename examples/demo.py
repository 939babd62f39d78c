"""`make demo`: a fact is saved, shared, made stale and corrected, and a broken rule is caught."""

import shlex
import tempfile
from pathlib import Path

from examples.player import Conversation, HookOutput, Project

INTRODUCTION = """\
The commands, the hooks, the local store and git are real. A script plays Claude Code's part, so the
demo needs no server and no API key. It touches only a temporary folder."""

CART = '''\
"""What a customer is about to buy."""


def total(items):
    return sum(item.cents for item in items)
'''

RECEIPT = """\
from datetime import UTC, datetime


def receipt(cents):
    date = None
    return {"cents": cents, "date": date}
"""


def main() -> None:
    print(INTRODUCTION)
    with tempfile.TemporaryDirectory() as folder:
        homes = Path(folder).resolve()
        yours = set_up(homes / "you")
        fact = save_a_fact(yours)
        theirs = yours.clone(homes / "teammate")
        edit_the_cited_code(theirs)
        correct_the_fact(theirs, fact)
        catch_a_broken_rule(theirs)
        review_the_lessons(theirs)


def set_up(home: Path) -> Project:
    heading("Set up a project that has its own CLAUDE.md")
    project = Project(home, "shop")
    project.write("CLAUDE.md", "# Shop\n\nRun the tests before you commit.\n")
    project.write("src/cart.py", CART)
    project.run("git", "init", "--quiet")
    command(project, "init", "--merge", "--server", "local")
    project.commit("Start the shop")
    return project


def save_a_fact(project: Project) -> str:
    heading("Save a fact, anchored to the lines that make it true")
    prompt("/knomit-remember cart totals exclude tax")
    anchor = command(project, "ref", "--uncommitted", "src/cart.py:4-5").strip()
    fact = {
        "topic": "invariants",
        "category": "cart",
        "title": "Cart totals exclude tax",
        "body": "Checkout adds tax, so do not add it to a cart's total.",
        "domain": ["cart"],
        "entities": ["src/cart.py"],
        "refs": [anchor],
    }
    print("\nClaude: (calls knomit_learn)")
    reply = project.call_tool("knomit_learn", moment_name="demo", facts=[fact])
    path = str(reply["commits"][0]["file"])
    print(f"\nThe fact is a file, .knomit/{path}:")
    quote(project.read(f".knomit/{path}"))
    project.commit("Remember that totals exclude tax")
    return path


def edit_the_cited_code(project: Project) -> None:
    heading("A teammate clones the project and starts a conversation")
    conversation = Conversation(project)
    show(conversation.start())
    prompt(request := "Add 20% tax to the cart total")
    print("\nClaude: (calls AskUserQuestion)")
    show(conversation.ask("Round tax on each line, or on the total?", "The total"))
    print("\nClaude: (calls Edit)")
    show(conversation.edit("src/cart.py", "in items)", "in items) * 1.2"))
    show(conversation.turn(request, "I multiplied the total by the float 1.2."))
    prompt(correction := "no, use integer cents for money, not floats")
    print("\nClaude: (calls Edit)")
    show(conversation.edit("src/cart.py", "* 1.2", "* 120 // 100"))
    show(conversation.turn(correction, "I will use integer cents."))
    prompt("/compact")
    show(conversation.compact())


def correct_the_fact(project: Project, fact: str) -> None:
    heading("Until someone checks it, the fact is marked stale")
    show(Conversation(project).start())
    prompt("/knomit-update")
    command(project, "stale", "--diff", exit_code=1)
    print("\nClaude: (calls knomit_update)")
    updates = {"title": "Cart totals include 20% tax", "body": "Do not add tax again at checkout."}
    project.call_tool("knomit_update", file=fact, moment_name="demo", updates=updates)
    command(project, "facts", "confirm", fact)
    project.commit("Add tax to the cart total")
    print("\nThe code and the fact went into one commit.")
    command(project, "stale")


def catch_a_broken_rule(project: Project) -> None:
    heading("A rule is caught wherever it is broken")
    fact = ("--topic", "conventions", "--category", "time", "Never read the local time")
    command(project, "facts", "add", *fact, "--in", "src/", "--forbids", r"datetime\.now\(\)")
    project.write("src/receipt.py", RECEIPT)
    project.commit("Add receipts, and a rule")
    conversation = Conversation(project)
    conversation.start()
    prompt("Put the date on receipts")
    print("\nClaude: (calls Edit)")
    show(conversation.edit("src/receipt.py", "date = None", "date = datetime.now()"))
    print("\nA commit hook or a pull request's job would catch it too.")
    command(project, "check", exit_code=1)
    print("\nClaude: (calls Edit)")
    show(conversation.edit("src/receipt.py", "now()", "now(UTC)"))
    command(project, "check")
    project.commit("Date the receipts")


def review_the_lessons(project: Project) -> None:
    heading("On another day, the same correction comes up again")
    conversation = Conversation(project)
    conversation.turn("Add a discount", "I stored the discount as a float.")
    prompt(correction := "don't use floats for money, use integer cents")
    show(conversation.turn(correction, "Changed to integer cents."))
    command(project, "proposals", "list")
    command(project, "status")


def command(project: Project, *arguments: str, exit_code: int = 0) -> str:
    print(f"\n$ knomit-hooks {shlex.join(arguments)}")
    output = project.run("knomit-hooks", *arguments, exit_code=exit_code)
    print(output.rstrip())
    return output


def show(outputs: list[HookOutput]) -> None:
    for event, listener, text in outputs:
        print(f"\n[{event}] tells {listener}:")
        quote(text)


def quote(text: str) -> None:
    for line in text.strip().splitlines():
        print(f"  | {line}".rstrip())


def prompt(words: str) -> None:
    print(f"\n> {words}")


def heading(title: str) -> None:
    print(f"\n\n== {title} ==")


if __name__ == "__main__":
    main()
