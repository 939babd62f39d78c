"""An invented web shop with a few months of history, and a fact in most of the states."""

import shlex
from datetime import UTC, datetime, timedelta

from tests.support.anchors import run_here

FILES = {
    "shop/billing/retry.py": "MAX_ATTEMPTS = 3\nBACKOFF_SECONDS = 30\n",
    "shop/billing/refunds.py": """\
def refund(order, amount):
    if order.age_in_days > 30:
        raise TooLate(order.id)
    return gateway.refund(order.charge_id, amount)
""",
    "shop/billing/webhooks.py": "def handle(event):\n    if seen(event.id):\n        return\n",
    "shop/cart/totals.py": "def total(items):\n    return sum(item.cents for item in items)\n",
    "shop/cart/coupons.py": "def apply(cart, coupons):\n    return best_of(coupons).on(cart)\n",
    "shop/auth/sessions.py": "LIFETIME = timedelta(hours=12)\n",
    "shop/shipping/labels.py": "def label(parcel):\n    return carrier.book(parcel)\n",
    "shop/search/ranking.py": "def rank(hits):\n    return sorted(hits)\n",
    "web/checkout/Payment.tsx": "export const Payment = () => <Card />;\n",
    "web/account/Orders.tsx": "export const Orders = () => <List />;\n",
    "migrations/0042_orders.sql": "ALTER TABLE orders ADD COLUMN note text;\n",
    "deploy/workers.yml": "replicas: 4\n",
}
# How many commits touch each file, besides the first.
BUSY = {
    "shop/shipping/labels.py": 17,
    "shop/billing/webhooks.py": 21,
    "web/checkout/Payment.tsx": 14,
    "shop/cart/coupons.py": 9,
    "shop/search/ranking.py": 7,
    "web/account/Orders.tsx": 5,
    "migrations/0042_orders.sql": 6,
    "deploy/workers.yml": 2,
}
REFUNDS = """\
The gateway keeps a charge open for **30 days**. After that:

1. `refund()` raises `TooLate`.
2. Support issues store credit, which finance books by hand.

Do not retry: the gateway answers 200 and pays nothing."""
# Who saved each fact, its topic and area, its title, and the other arguments of `facts add`.
FACTS = [
    ("lead", "invariants/billing", "A failed charge is retried three times at most",
     "--cite shop/billing/retry.py:1 --contains 'MAX_ATTEMPTS = 3' "
     "--body 'The card network fines a fourth attempt within a day.'"),
    ("lead", "conventions/time", "Never read the local time; use `clock.now()`",
     r"--in shop/ --forbids 'datetime\.now\(\)' --body 'The workers run in three time zones.'"),
    ("dev", "gotchas/billing", "Refunds after 30 days must go through store credit",
     f"--cite shop/billing/refunds.py:1-4 --body {shlex.quote(REFUNDS)}"),
    ("ops", "decisions/auth", "Sessions last twelve hours, to cover one warehouse shift",
     "--cite shop/auth/sessions.py:1"),
    ("dev", "invariants/cart", "Cart totals are whole cents, and exclude tax",
     "--cite shop/cart/totals.py:1-2"),
    ("dev", "gotchas/billing", "The gateway can send one webhook twice",
     "--cite shop/billing/webhooks.py:1-3"),
    ("lead", "decisions/cart", "Coupons never stack: the best one wins",
     "--cite shop/cart/coupons.py:1-2"),
    ("lead", "conventions/billing", "Money is never a float",
     r"--in shop/billing/ --in shop/cart/ --forbids 'float\('"),
    ("ops", "conventions/database", "A migration never drops a column that a release still reads",
     "--in migrations/ --forbids 'DROP COLUMN'"),
    ("dev", "architecture/account", "The order list is paged by the server",
     "--cite web/account/Orders.tsx:1"),
    ("ops", "incidents/deploy", "Fewer than four workers let the queue back up",
     "--cite deploy/workers.yml:1"),
    ("lead", "decisions/releases", "Releases go out on weekday mornings", ""),
]  # fmt: skip
LATER_EDITS = {
    "shop/billing/retry.py": ("= 3\n", "= 5\n"),
    "shop/billing/refunds.py": ("> 30:", "> gateway.refund_window:"),
    "shop/auth/sessions.py": ("hours=12", "hours=8"),
    "shop/cart/totals.py": ("items)\n", "items)\n\n\ndef stamp():\n    return datetime.now()\n"),
}


def build_showcase(box):
    """Fill `box` with the shop's code, its history, and its facts in the local store."""
    days = (datetime(2026, 1, 5, 12, tzinfo=UTC) + timedelta(days=n) for n in range(1000))

    def commit(author, message):
        box.env |= dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), str(next(days)))
        box.git("add", "-A")
        box.git("commit", "-qm", message, "--author", f"{author} <{author}@example.com>")

    box.bind("--repo", "shop", "local")
    for name, code in FILES.items():
        box.write(name, code)
    commit("dev", "Start the shop")
    for turn in range(max(BUSY.values())):
        for name in (name for name in BUSY if BUSY[name] > turn):
            box.write(name, box.read(name) + "\n")
            commit("dev", f"Work on {name}")
    for author, folder, title, more in FACTS:
        topic, area = folder.split("/")
        arguments = (title, "--topic", topic, "--category", area, *shlex.split(more))
        code, _, complaint = run_here(box, "facts", "add", *arguments)
        assert code == 0, complaint
        commit(author, f"Write down what we learnt about {area}")
    for name, (old, new) in LATER_EDITS.items():
        box.write(name, box.read(name).replace(old, new))
        commit("dev", f"Rework {name}")
