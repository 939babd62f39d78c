"""Secrets that their own form gives away: private keys, and tokens with a vendor's prefix."""

import re

# Each needs the length of a real token, so that prose about a prefix, or `sk-learn`, passes.
_FORMS = {
    "a private key": r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----"
    r"(?:\s|\\n|>|[\w-]++: [^\n]*+)*+[A-Za-z0-9+/]{8}",
    "an AWS key": r"A[KS]IA[0-9A-Z]{16}\b",
    "a GitHub token": r"(?:gh[pousr]_[A-Za-z0-9]{20}|github_pat_\w{20})",
    "a GitLab token": r"glpat-[\w-]{20}",
    "a Slack token": r"xox[a-z]-\d[\w-]{10}|hooks\.slack\.com/services/T\w++/B\w++/\w{16}",
    "a Google key": r"AIza[\w-]{30}|ya29\.[\w-]{20}",
    "an API key": r"sk-(?:ant|proj)-[\w-]{20}|sk-[A-Za-z0-9]{20}",
    "a Stripe key": r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16}",
    "an access token": r"(?:npm|hf|shpat)_[A-Za-z0-9]{20}|pypi-Ag[\w-]{20}|SG\.[\w-]{16,}+\.\w",
}
_ANY_FORM = "(?a)(?<![A-Za-z0-9])(?:" + "|".join(f"({form})" for form in _FORMS.values()) + ")"


def find_credential(text: str) -> str | None:
    """Name the kind of the first credential in `text`, without quoting it."""
    match = re.search(_ANY_FORM, text)
    return list(_FORMS)[match.lastindex - 1] if match and match.lastindex else None
