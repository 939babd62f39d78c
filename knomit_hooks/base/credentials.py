"""Secrets that their own form gives away: private keys, and tokens with a vendor's prefix."""

import re

# Each kind of token, its prefixes, and what must follow one. That is the length of a real token,
# so that prose about a prefix, or `sk-learn`, passes.
TOKEN_FORMS = (
    ("an AWS key", ("AKIA", "ASIA"), r"[0-9A-Z]{16}\b"),
    ("a GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"[A-Za-z0-9]{20}"),
    ("a GitHub token", ("github_pat_",), r"\w{20}"),
    ("a GitLab token", ("glpat-",), r"[\w-]{20}"),
    ("a Slack token", ("xox",), r"[a-z]-\d[\w-]{10}"),
    ("a Google key", ("AIza",), r"[\w-]{30}"),
    ("a Google key", ("ya29.",), r"[\w-]{20}"),
    ("an API key", ("sk-ant-", "sk-proj-"), r"[\w-]{20}"),
    ("an API key", ("sk-",), r"[A-Za-z0-9]{20}"),
    ("a Stripe key", ("sk_live_", "sk_test_", "rk_live_", "rk_test_"), r"[A-Za-z0-9]{16}"),
    ("a Stripe key", ("whsec_",), r"[A-Za-z0-9]{16}"),
    ("an access token", ("npm_", "hf_", "shpat_"), r"[A-Za-z0-9]{20}"),
    ("an access token", ("pypi-Ag",), r"[\w-]{20}"),
    ("an access token", ("SG.",), r"[\w-]{16,}+\.\w"),
)
_OTHER_FORMS = (
    (
        "a private key",
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----"
        r"(?:\s|\\n|>|[\w-]++: [^\n]*+)*+[A-Za-z0-9+/]{8}",
    ),
    ("a Slack token", r"hooks\.slack\.com/services/T\w++/B\w++/\w{16}"),
)


def find_credential(text: str) -> str | None:
    """Name the kind of the first credential in `text`, without quoting it."""
    forms = [*_OTHER_FORMS]
    for kind, prefixes, tail in TOKEN_FORMS:
        forms.append((kind, f"(?:{'|'.join(map(re.escape, prefixes))}){tail}"))
    any_form = "|".join(f"({form})" for _, form in forms)
    match = re.search(f"(?a)(?<![A-Za-z0-9])(?:{any_form})", text)
    return forms[match.lastindex - 1][0] if match and match.lastindex else None
