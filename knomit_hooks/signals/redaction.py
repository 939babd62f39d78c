"""Removing secrets. Nothing from a transcript is clipped, stored or shown before it has been here.

Each pattern is compiled only when its telltale is in the text, and every repetition that could
be retried is bounded or possessive, so the time is linear.
"""

import re

from knomit_hooks.base import text

REDACTED = "[redacted]"

_MOST_EXAMINED = 16_000
_NOT_SPACE = "".join(map(chr, range(0x21, 0x7F)))
_SHORTEST_RANDOM = 20

_VALUE = r"""(?:"[^"\n]{1,256}"|'[^'\n]{1,256}'|`[^`\n]{1,256}`|\S++)"""
_TYPE = r"(?:Optional\[str\]|SecretStr|&?str(?:ing)?|bytes)(?: \| None)?+(?![\w-])"
_ASSIGNED = (
    rf"""[\w-]{{0,40}}+["'`*\]]{{0,3}}+\s{{0,8}}+(?:: ?{_TYPE} ?)?+"""
    r"(?:=>|:=|[:=])[*]{0,2}+\s{0,8}+"
)
_SAID = (
    r"(?:['’]s|\s{1,4}+(?:(?:for|of|to|do|da|de)(?: \S{1,40}+){1,5} )?"
    r"(?:is|was|to|(?:agora )?é|era|should be))"
    r"(?: (?:actually|now|still|just|really))?:? "
)
_SECRET_VARIABLE = r"\w{0,40}?(?:SECRET|TOKEN|API_?KEY|PASSWORD)\w{0,40}+"
# A word of prose, a type, a small number or a call is not a secret.
_IF_UNLIKE_PROSE = (
    r"""(?![a-z_.]{1,80}+\()(?=["'`]|(?=\S{6})\S{0,64}?(?:\d|[!@#$%^&*+]\w)|\S{16})"""
)

# What group 1 matches is kept, and the rest of the match goes.
_RULES = (
    (
        ("private key",),
        r"(?s)()-{0,5}BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY"
        r".*?(?:END [A-Z0-9 ]{0,30}KEY[A-Z ]{0,6}-*|\Z)",
    ),
    (("://",), r"(://[^\s:/]{0,128}+:)(?!\d{1,5}[/?])\S{1,512}(?=@)"),
    (("hooks.slack", "/webhooks/"), r"(hooks\.slack\.com/services/|/api/webhooks/(?=\d))\S++"),
    (("eyj",), r"()(?<![\w-])eyJ[\w-]{8,}+\.[\w.-]++"),
    (("akia", "asia"), r"()A[KS]IA[0-9A-Z]{12,}+"),
    (
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-", "xox", "aiza", "ya29."),
        r"()(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|ya29\.)[\w-]{8,}+",
    ),
    (
        ("sk-", "k_live_", "k_test_", "whsec_"),
        r"()(?:sk-ant-|sk-proj-|\bsk-|[sr]k_(?:live|test)_|whsec_)[\w-]{8,}+",
    ),
    (
        ("npm_", "hf_", "shpat_", "pypi-", "sg."),
        r"()\b(?:(?:npm|hf|shpat)_[A-Za-z0-9]{20,}+|pypi-Ag[\w-]++|SG\.[\w.-]{20,}+)",
    ),
    (("authorization",), rf"(?i)(authorization{_ASSIGNED}[\"']?(?:basic|bearer|token) )\S++"),
    (("bearer ",), rf"(?i)(bearer ){_IF_UNLIKE_PROSE}\S++"),
    (("cookie:",), r"(?i)(cookie: ?)[^\s=]{1,64}+=[^\n\"']++"),
    (("curl ",), r"( (?:-u ?|--user[ =])[\"']?[^\s:]{1,128}+:)\S++"),
    (("mysql", "sshpass"), r"(mysql[^\n]{0,200}? -p|sshpass -p ?)\S++"),
    (
        ("login", "redis-", "mongo"),
        r"((?:(?:docker|az) login|redis-cli|mongosh)[^\n]{0,200}? -[pa] )\S++",
    ),
    (("identified by",), rf"(?i)(identified by ){_VALUE}"),
    (("@tcp(",), r"(:)[^\s:]{1,128}(?=@tcp\()"),
    (("key=", "sig="), r"([?&](?:key|sig)=)[\w%-]{12,}+"),
    (("pwd=",), r"(?i)(\bpwd=)(?![/$])[^\s;]++"),
    (("</",), rf"(?i)(<{_SECRET_VARIABLE}>)[^<\n]{{6,256}}+"),
    (("password(",), rf"""(?i)(password\()(?=["']){_VALUE}"""),
    (
        ("secret", "token", "api_key", "password"),
        rf"""(\b{_SECRET_VARIABLE}(?:["'], ?(?=["'])|\s{{1,40}}+value: ))(?!\$){_VALUE}""",
    ),
    (
        ("secret", "token", "api_key", "password"),
        rf"(\bENV {_SECRET_VARIABLE} |(?:SECRET(?:_KEY)?|_TOKEN|API_KEY)=)(?!\$){_VALUE}",
    ),
    (
        ("pass", "_pw", "senha"),
        rf"(?i)((?:pass(?:word|wd|phrase)|_pass\b|_pwd?\b|senha){_ASSIGNED}|--password ){_VALUE}",
    ),
    (
        ("pass", "senha"),
        rf"(?i)((?:pass(?:word|wd|phrase)|senha)(?:{_SAID}| )){_IF_UNLIKE_PROSE}{_VALUE}",
    ),
    (
        ("secret", "token", "key", "credential", "chave"),
        rf"(?i)((?:secret|token(?!s\b|iz)|credential|chave"
        r"|(?:api|access|private|auth|the)[ _-]?key|(?<!primary|foreign)(?<!sort)_key\b)"
        rf"(?:{_ASSIGNED}|{_SAID})|--(?:token|secret|api-key) ){_IF_UNLIKE_PROSE}{_VALUE}",
    ),
)


def redact(content: str) -> str:
    """Return `content` without its secrets. Only the start of a very long text is returned."""
    if len(content) > _MOST_EXAMINED:
        # Half a secret would not be recognised, so the cut takes the whole of the last word.
        content = content[:_MOST_EXAMINED].rstrip(_NOT_SPACE) + "…"
    lowered = content.lower()
    for telltales, pattern in _RULES:
        if any(telltale in lowered for telltale in telltales):
            content = re.sub(pattern, _keep_label, content)
    if max(map(len, content.split()), default=0) >= _SHORTEST_RANDOM:
        content = re.sub(r"[A-Za-z0-9+/_-]{20,}+=*", _unless_random, content)
    return content


def excerpt(content: str, limit: int) -> str:
    """Return the start of `content` as one safe line."""
    return text.one_line(redact(content), limit)


def both_ends(content: str, limit: int) -> str:
    """Return one safe line that leaves out the middle: a reply opens on a claim, ends on a plan."""
    line = text.one_line(redact(content))
    if len(line) <= limit:
        return line
    half = limit // 2 - 2
    return f"{line[:half].rstrip()} … {line[-half:].lstrip()}"


def _keep_label(match: re.Match[str]) -> str:
    return match[1] + REDACTED


def _unless_random(match: re.Match[str]) -> str:
    run = match[0]
    pieces = re.split("[+/_-]", run)
    longest = max(pieces, key=len)
    # No piece of a UUID is longer than 12.
    is_random = len(longest) > 12 and _is_choppy(run)
    if is_random or (len(longest) >= _SHORTEST_RANDOM and _is_choppy(longest)):
        return REDACTED
    return run


def _is_choppy(run: str) -> bool:
    """Names and paths are made of words. A key changes case or turns to digits all the time."""
    stretches = len(re.findall("[A-Z]?[a-z]+|[A-Z]+|[0-9]+", run))
    has_digit = any(map(str.isdigit, run))
    words = re.findall("[A-Z][a-z]{3,}+|[a-z]{4,}+", run)
    spelt = sum(
        len(word) for word in words if not re.search("(?i)[^aeiouy]{4}|[jqxz].*[jqxz]", word)
    )
    return stretches >= len(run) * (0.3 if has_digit else 0.42) and spelt < len(run) * 0.47
