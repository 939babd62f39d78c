"""Finding a secret in a text that is about to be shared, surely enough to refuse the text.

Redaction may take a harmless word, but a refusal stops someone's work. So here a label is never
enough: its value must be a literal, and the looser the label, the more made-up the value must look.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from knomit_hooks.base import secrets, text

_PASSWORD = rf"(?:{secrets.PASSWORD}|(?<![a-z])(?:pwd?|psk)|(?<=[a-z][_-])pass)"
_NOT_SECRET = "".join(
    rf"(?<!{word}[ _-])(?<!{word})"
    for word in ("page", "next", "idempotency", "continuation", "design", "public", "sync", "lock")
)
_KEY = (
    rf"{_NOT_SECRET}(?:secret(?:[ _-]?(?:access[ _-]?)?key(?:_base)?)?|token|_auth"
    r"|(?:api|app|access|account|auth|private|license|signing|encryption|master|subscription"
    r"|service_role|admin|client|hmac)[ _.-]?key(?:-data)?)"
)
_STAGE = r"(?:[_-](?:prod|production|staging|dev|live|test|value|old|new|\d))?"
_EQUALS = (
    r"""["'`*\]]{0,3}+[ \t]{0,40}+(?:: ?(?:str|string) ?(?==))?"""
    r"(?:=>|:=|==|[:=：])(?:\*\*(?= ))?[ \t]{0,40}+"
)
_IS = (
    r"[`*]{0,2}+(?:(?: \([^()\n]{1,40}\)"
    r"| (?:for|of|on|to|in|do|da|de|du|für)(?: \S{1,40}+){1,5}?)?"
    r"\s(?:(?:(?:is|was|has been) )?(?:set|changed|reset) to|defaults to"
    r"|is|was|é|es|est|ist|lautet)"
    r"(?: (?:now|still|just|always|currently|actually))?:?\s|['’]s | [-–—] "
    r"| (?:for|of|on)(?: [^\s:]{1,40}+){1,4}: | ?(?:は|是|为|為|는|은) ?)"
)
_QUOTED = r"""[bru]?(?:"[^"\n]{1,256}+"|'[^'\n]{1,256}+'|`[^`\n]{1,256}+`|“[^”\n]{1,256}+”)"""
_VALUE = rf"""(?P<value>{_QUOTED}|[^\s"'`\u3000-\ud7ff]{{1,512}}+)"""
_QUOTED_VALUE = rf"(?P<value>{_QUOTED})"
# "The error for a wrong password is E1042" gives no password. This takes the word, and no value.
_NOT_THE_SUBJECT = r"\b(?:for|of|to|on) an? (?:[a-z-]{1,20}+ ){0,2}?password(?= is )"
_CLAUSE_END = r"(?:(?<=[.,;!)])|(?=[ \t]*+(?:\n|\Z)))"
_ACCOUNT = r"(?:root|admin|db|database|wi-?fi|staging|prod|production|sudo|vpn|ssh|mysql|postgres)"
# One password in particular. "If the password is" and "a password is" speak of any.
_THE_PASSWORD = (
    r"(?:^|[.;:!] |, (?:and|but|so) )[ >*-]{0,4}+(?:the|my|our|its) "
    r"(?:(?!(?:the|an?|of|for|with|to|after|before|that|why) )[\w'’-]{1,20}+ ){0,2}?"
    r"pass(?:word|phrase)"
)
_ENDS_THE_CLAIM = (
    rf"(?:{_CLAUSE_END}|(?<=`)(?=[.,;])|(?= and the user| (?:for|on) (?:all|both|every) "
    r"| last | yesterday| today))"
)
_SAME_COMMAND = r"(?:[^\n|;&]|\\\n){0,200}?"

# What people write where a secret would go.
_STAND_IN = r"""(?x)
    \$[A-Za-z_]++\d?(?:_\w++)?$ | \$[A-Z_][A-Z\d_]*+(?![a-z]) | \$\d$
  | \$env: | \$\w++-> | \\?\$[{(]
  | [#%]\{ | %\w++%?$ | %\w*+\( | [<{\[(]
  | [:@!*&][A-Za-z_]++$ | -- | [A-Z][A-Z\d]*+(?:_[A-Z\d]++)++$ | __\w+__$
  | .*?(?:\*{3}|\.{3}|…|•{3}|\$\{|\{\{|<\w[^<>]*+>)
  | (?i: .*?(?:xxxx|example|placeholder|redacted|dummy|change[_-]?(?:me|it|this)|replace[_-]?me)
       | (?:your|fake|sample|insert|not[_-]a[_-]) | x++$ | todo$ | tbd$
       | (?:postgres|mysql|guest|minioadmin)$
       | (?:abc|xyz)(?:123)?$
       | (?:(?:my|the|a|some|db|app|user|root|admin|new|old|test|dev|top|super|api|access|client)
            [_ -]?){0,3}(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key|value|test)?
         (?:[_-]here)?$ )
"""
# Code, a place or a technical term: these tell of a secret without giving it.
_REFERENCE = r"""(?x)
    [A-Za-z_][\w.:>-]*+[(\[<] | [|?)\\^] | \$(?:2[aby]|argon2\w*+)\$
  | [A-Za-z_]\w*+(?:(?:\?\.|::|->|\.)[A-Za-z_]++\d{0,2}(?:_\w++)?)++!?$
  | \w++:// | (?:arn|vault|env|file|ssm|secrets?|op|sha\d++): | [A-Za-z]:\\ | \.\w++$
  | (?:~|\.{0,2})(?:/[\w.-]++)++/?$(?<!\w{24}) | [a-z\d_.-]++(?:[/][a-z\d_.\#-]++)++/?$
  | (?i:(?:[a-z]++[-_+]){0,3}
        (?:sha|md|aes|rsa|[eprh]s|base|utf|argon|pbkdf|oauth|ed|x|v|tls|ipv|u?int|uuidv?|x?chacha
          |blake|fido|rfc|iso|pkcs|latin|bytes?|varchar|hmacsha|https?
          |err(?:no)?|cp|secp)
        [\#-]?\d++[a-z]{0,4}(?:[-+/_]\w++)*+$ | 1password)
  | (?!\d{6})\d[\d.,+-]*+[A-Za-z%]{0,3}$(?<!\d{6})
  | \d[\d+-]{0,8}-(?:bit|byte|char|digit|letter|word|part|factor|sec|min|hour|day|month)[a-z-]*+$
  | [@#][a-z]++(?:-[a-z]++)++$
  | [A-Za-z_.]++[<>]=?[\d.]++$ | (?:/[a-z_-]++)++[?#]
  | [A-Za-z\d]{1,10}+-(?:[a-z]{3,}ed|specific|compliant|compatible|only|style|like|safe|side)$
  | (?:CVE-\d{4}|[A-Z]{2,8})-\d++$ | (?i:bug|issue|pr|ticket)\#\d++$
  | [\w.+-]++@[\w-]++\.[a-z.]{2,12}$
"""
# The words that describe a password, or name its type, where its value could stand.
_DESCRIPTION = r"""(?ix)(?:
    .{1,5} | .*(?:ed|ing|ble|ive|(?<!f)ly|al|[ae]nt|[aeo]ry|ic|ous|less|ful|ion|where|case|text
                 |crypt|str|string|field|input|hash|type|only|self|[oa]ri[ao]|[ai]d[ao]|oire|lich|tig
                 |ity|ness|[ae]nc[ey]|ism|ware|data|name|[iu]lar|icit|safe|proof|wise|ward|most
                 |[iunrd]ate|ized|length|space|hand|side|time|byte|line|code|empty|zero|null
                 |[cs]ky|[cs]hy|over|back|digest|array|ptr)
  | (?:un(?!i)|non|mis|in[aceds]|im[pm])[a-z]+
  | (?:in|un)?(?:correct|valid|secure|known|chosen|set|safe)
  | (?:strong|weak|long|short|simpl|easi|hard|saf|bett|new|old|larg|small|fast|slow)(?:e?r|est)?
  | hidden | random | unique | private | opaque | simple | complex | broken | stolen | forgotten
  | (?:re|over)?written | obsolete | default | enough | inside | o(?:ff|n)line | prompt | secrets
  | number | boolean | object | varchar | unicode | separate | another | theirs
  | (?:key|bit|last|one|vault)(?:chain|ring|warden|pass) | doppler | legacy
  | credentials? | (?:up|down)stairs | nonsense | garbage | sufficient | history | policy
  | already | always | instead | either | neither | forever | complete | absolute | common | custom
  | standard | strict | robust | fragile | volatile | intact | corrupt | frozen | forbidden | exempt
  | overridden | thrown | withdrawn | rebuilt | reread | remote | distinct | uniform | verbatim
  | difficult | tricky | lengthy | faulty | truthy | obscure | suspect | overkill | gibberish
  | throwaway | builtin | standalone | output | integer | entropy | config | payload | parameters?
  | options | commands? | switch | letters | digits | symbols | characters | numbers | spaces
  | expire | expiry | continue | proceed | recover | managers? | strength | change | access
  | backup | second | storage | bootstrap
)"""
_SETTING = rf"(?i)true|false|none|null|yes|off|string\??|required|{secrets.PASSWORD}"
_NAME = r"[A-Za-z]{1,15}+\d{0,3}(?:[_-](?:[A-Za-z]{1,15}+\d{0,3}|\d{1,4}+[a-z]{0,4}))++"
_PASSPHRASE = r"[A-Za-z]{3,}+(?:[-_ ][A-Za-z\d]{2,}+){2,}"
# Words that show several words to be a phrase or a variable's name, and no passphrase.
_GRAMMAR = r"""(?x)\D*(?<![A-Za-z])(?i:
    the|an?|and|or|not|no|is|are|be|in|on|of|to|for|from|per|by|at|with|your|use|only|one|must|too
  | see|env|pass[a-z]*|pwd?|secrets?|tokens?|keys?|hash|char[a-z]*|words?|digits?
  | [a-z]+(?:ed|ing|ive|ic)
)(?![A-Za-z])(?:\D*+\d?$|.*\ )"""


class FoundSecret(NamedTuple):
    """What kind of secret a text holds, as in "a password", and on which line, from 1."""

    kind: str
    line: int


def find_credential(content: str) -> FoundSecret | None:
    """Return the first secret in `content`, without its value."""
    # JSON inside a shell's string, at any depth, is read as the JSON itself.
    plain = re.sub(r"""\\++(["'])?""", lambda run: run[1] or run[0], text.visible(content))
    if not (first := min(_secrets_in(plain), key=lambda found: found[0], default=None)):
        return None
    return FoundSecret(first[1], plain.count("\n", 0, first[0]) + 1)


def _secrets_in(content: str) -> Iterator[tuple[int, str]]:
    lowered = content.lower()
    for kind, prefixes, tail in secrets.TOKEN_FORMS:
        for prefix in filter(content.__contains__, prefixes):
            token = rf"(?a)(?<![A-Za-z0-9]){re.escape(prefix)}{tail}"
            matches = re.finditer(token, content)
            yield from ((m.start(), kind) for m in matches if not re.match(_STAND_IN, m[0]))
    for kind, telltale, pattern, is_secret in _RULES:
        if re.search(telltale, lowered):
            matches = re.finditer(pattern, content)
            yield from ((m.start("value"), kind) for m in matches if is_secret(m["value"] or ""))


def _bare(value: str) -> str:
    """Return a value without its quotes, its emphasis, or the punctuation that follows it."""
    if re.fullmatch(_QUOTED, value):
        return value.lstrip("bru")[1:-1]
    value = value if value.endswith("...") else value.rstrip(".,;:)}?")
    return re.sub(r"^\*\*(\w.*)\*\*$", r"\1", value)


def _is_literal(value: str) -> bool:
    """Judge a value in a place that holds nothing but a secret: all but a stand-in is one."""
    bare = _bare(value)
    is_stand_in = re.match(_STAND_IN, bare) or re.fullmatch(f"(?i){secrets.PASSWORD}", bare)
    return len(bare) >= 3 and any(map(str.isalnum, bare)) and not is_stand_in


def _is_value(value: str) -> bool:
    """Judge a value in a place that may also hold code, a path or a message."""
    bare = _bare(value)
    if not _is_literal(value) or re.fullmatch(_SETTING, bare):
        return False
    if re.fullmatch("[a-z]++(?:[A-Z][a-z]++)++", bare):
        return not re.match(_GRAMMAR, re.sub("(?=[A-Z])", "_", bare))
    if re.fullmatch(_PASSPHRASE, bare) or re.fullmatch(_NAME, bare):
        return not re.match(_GRAMMAR, bare) and not re.match(_REFERENCE, bare)
    return " " not in bare and not re.match(_REFERENCE, bare)


def _is_made_up(value: str) -> bool:
    """Judge a value where any word could stand: it needs a digit or a sign, or to be random."""
    bare = _bare(value)
    is_odd = re.search(r"\d|[!@#$%^&*+]\w|\w[!#$%]$", bare) or _is_random(value)
    return len(bare) >= 6 and bare.isascii() and bool(is_odd) and _is_value(value)


def _is_odd_word(value: str) -> bool:
    """Judge a word that is all of a password's setting, or of a sentence about one."""
    bare = _bare(value)
    is_word = re.fullmatch("[A-Z]?[a-z]++", bare) and not re.fullmatch(_DESCRIPTION, bare)
    return _is_made_up(value) or (
        bool(is_word or re.fullmatch(_PASSPHRASE, bare)) and _is_value(value)
    )


def _is_random(value: str) -> bool:
    bare = _bare(value)
    if not re.fullmatch(r"[\w+/=.~-]{16,}+", bare) or not _is_literal(value):
        return False
    pieces = re.split("[+/=_.~-]", bare)
    is_hex = re.fullmatch(r"(?i)(?=.*\d)(?=.*[a-f])[\da-f-]++", bare)
    return bool(is_hex) or any(len(piece) >= 12 and secrets.is_choppy(piece) for piece in pieces)


def _is_random_but_no_id(value: str) -> bool:
    """Judge a value that merely follows a key's name, as a commit's id or a UUID may."""
    is_id = re.fullmatch(r"[\da-f]{40}|[\da-f]{8}-[\da-f-]{27}", _bare(value))
    return not is_id and _is_random(value)


def _is_key(value: str) -> bool:
    """Judge a key or a token. Lexers and designers have tokens too, so a short one is none."""
    bare = _bare(value)
    could_be_one = bool(re.match(r"(?=.{10}).*\d", bare)) and not re.fullmatch(_NAME, bare)
    return _is_random(value) or (could_be_one and _is_made_up(value))


def _is_password(value: str) -> bool:
    is_string = value.endswith(('"', "'", "”")) and not re.fullmatch(_DESCRIPTION, _bare(value))
    return _is_random(value) or (_is_value(value) if is_string else _is_made_up(value))


def _is_login(value: str) -> bool:
    """Judge `user:password`. A product's default, such as `guest:guest`, is no secret."""
    user, _, password = value.partition(":")
    return password != user and _is_literal(password)


def _always(_: str) -> bool:
    return True


_ANY_PASSWORD = rf"pass|pw|psk|{secrets.PASSWORD}"
_ANY_KEY = "secret|token|key|_auth"

# The kind of secret, what the text must hold in lower case, the pattern, and its value's judge.
_RULES: tuple[tuple[str, str, str, Callable[[str], bool]], ...] = (
    (
        "a private key",
        "private key",
        r"(?P<value>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----)"
        r"(?:\s|\\n|>|[\w-]++: [^\n]*+)*+[A-Za-z0-9+/]{8}",
        _always,
    ),
    (
        "a webhook's secret",
        "hooks",
        r"(?:hooks\.slack\.com/services/T\w++/B\w++|/api/webhooks/\d++)/(?P<value>[\w-]{16,}+)",
        _is_literal,
    ),
    (
        "a signed JWT",
        "eyj",
        r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{3,}+\.(?P<value>[\w-]{16,}+)",
        _is_literal,
    ),
    (
        "a password in a URL",
        "://",
        r"://(?P<value>[^\s:/\[\"'`]{0,128}+:"
        r"(?!\d{1,5}(?:[?,\"'`)\s]|/(?![\w+]{1,99}+@(?!v?\d++[.\s]\d*+\.?\d*+(?![.\d])|latest)))"
        r"|[$<{][^\s@]{0,40}/)"
        r"[^\s\"'`]{1,256})@[\w\[$<{/]",
        _is_login,
    ),
    ("a password", "@tcp", r"(?<![\w.-])(?P<value>[\w.-]++:\S{1,128})@tcp\(", _is_login),
    ("a password", "jdbc:oracle", r"jdbc:oracle:\w++:\w++/(?P<value>\S{1,128})@", _is_literal),
    ("a token in a URL", "://", r"://(?P<value>[\w-]{20,}+):?@", _is_random),
    ("a token in a URL", "[?&]", r"[?&]sig=(?P<value>[\w%+/-]{20,}+)", _is_literal),
    (
        "an Authorization header",
        "authorization",
        rf"(?i)authorization{_EQUALS}[\"'`]?(?:(?:bearer|token|apikey|bot) )?{_VALUE}",
        _is_key,
    ),
    (
        "an Authorization header",
        "authorization",
        rf"(?i:authorization{_EQUALS}[\"'`]?basic )(?!dXNlcjpwYXNz)(?=[a-z]*+[A-Z\d][a-z]*+[A-Z\d])"
        r"(?P<value>[A-Za-z\d+/]{8,}+)",
        _is_literal,
    ),
    ("a token", "bearer", rf"(?i)\bbearer {_VALUE}", _is_random),
    (
        "a session cookie",
        "cookie",
        r"(?i)cookie: ?[\w.-]{1,64}+=(?P<value>[^\s;\"'`]++)",
        _is_random,
    ),
    (
        "a password in a command",
        " -[paw]|htpasswd",
        rf"(?:\b{secrets.MYSQL_CLIENT}{_SAME_COMMAND} -p(?!\d++:\d|rotocol|ort|assword)"
        r"|\bsshpass -p ?"
        rf"|\b(?:(?:docker|podman|az|registry) login|mongo(?:sh|dump|restore)?(?= -| mongo))"
        rf"{_SAME_COMMAND} -p |\bredis-cli{_SAME_COMMAND} -a |\bldap[a-z]++{_SAME_COMMAND} -w "
        rf"|\bhtpasswd -\w{{0,4}}b\w{{0,4}} \S++ \S++ ){_VALUE}",
        _is_value,
    ),
    (
        "a password in a command",
        "|".join(secrets.PROGRAMS),
        rf"{secrets.BEFORE_ITS_PASSWORD}(?P<value>{_QUOTED}|[^\s\"'`]{{1,128}}?)"
        r"(?:@\w++)?(?![^\s\"'`])(?! [a-z]++ [a-z])",
        _is_odd_word,
    ),
    ("a password in a command", "sqlcmd", rf"\bsqlcmd{_SAME_COMMAND} -P ?{_VALUE}", _is_value),
    (
        "a password in a command",
        "curl",
        rf"\bcurl{_SAME_COMMAND} (?:-u ?|--user[ =])[\"']?(?P<value>[^\s:]{{1,128}}+:[^\s\"'`]++)",
        _is_login,
    ),
    (
        "a password in a command",
        "pass",
        rf"(?:--(?:\w++-)?pass(?:word|wd|phrase)?|\b(?:require|store|key)pass"
        r"|\bmachine \S++\s++login \S++\s++password|\bENV \w*?PASSWORD) "
        rf"{_VALUE}(?! [a-z]++ ?[a-z.])",
        _is_odd_word,
    ),
    (
        "a password in a command",
        "stdin|sudo -s",
        rf"\becho (?:-n )?{_VALUE} ?\|[^\n|]{{0,200}}?(?:--password-stdin|sudo -S)",
        _is_value,
    ),
    (
        "a password in a command",
        "chpasswd",
        r"""\becho ["']?(?P<value>\w++:[^\s"']++)["']? ?\| ?(?:sudo )?chpasswd""",
        _is_login,
    ),
    ("a password", "</pass", r"(?i)<password>(?P<value>[^\s<]++)</password>", _is_odd_word),
    ("a PIN", "pin ", rf"\bPIN(?: code)?{_IS}(?P<value>\d{{4,12}}+)[.,;]?{_CLAUSE_END}", _always),
    (
        "a password",
        "identified|password|securestring",
        rf"(?:(?i:identified (?:with \w++ )?by|with (?:\w++ )?password|SecureString)"
        rf"|PASSWORD) (?=['\"]){_QUOTED_VALUE}",
        _is_value,
    ),
    # An environment variable, a flag or part of a connection string, where a bare word is no code.
    (
        "a password",
        "pass|pwd",
        rf"(?:(?:PASSWORD|PASSWD|PASSPHRASE|_PASS|_PWD)|(?i:(?:[;?&.]|--|; )(?:passw(?:or)?d|pwd))"
        r"|\b(?:user|host|dbname)=[\w.-]++ password)="
        rf"(?P<value>{_QUOTED}|[^\s;&\"'`]++)",
        _is_value,
    ),
    ("a password", _ANY_PASSWORD, rf"(?i){_PASSWORD}{_STAGE}{_EQUALS}{_VALUE}", _is_password),
    (
        "a password",
        _ANY_PASSWORD,
        rf"(?i){_NOT_THE_SUBJECT}|{_PASSWORD}{_IS}{_VALUE}",
        _is_password,
    ),
    (
        "a password",
        "pass",
        rf"(?im)^[ \t-]*+[\w.]{{0,40}}?(?:password|passwd): {_VALUE}(?<![.,;])[ \t]*+$",
        _is_odd_word,
    ),
    (
        "a password",
        "pass",
        rf"(?i)(?:\b{_ACCOUNT} (?:\w++ )?pass(?:word|phrase)|password(?= for (?:the )?{_ACCOUNT}))"
        rf"{_IS}{_VALUE}(?:{_CLAUSE_END}|(?<=`)|(?= and ))",
        _is_odd_word,
    ),
    (
        "a password",
        "pass",
        rf"(?im)(?:{_THE_PASSWORD}{_IS}|{secrets.PASSWORD_GIVEN}){_VALUE}{_ENDS_THE_CLAIM}",
        _is_odd_word,
    ),
    (
        "a password",
        "pass",
        rf"(?i)\b(?:with|use|using|try|enter) (?:the )?pass(?:word|phrase) {_QUOTED_VALUE}",
        _is_password,
    ),
    (
        "a password",
        "pass",
        r"(?i)(?:\b(?:(?:re)?set|changed?|rotated?|updated?) (?:\w++ ){0,3}password to "
        r"|(?:(?<![^\n])|-|/ |\b(?:with|and|use|using|the|\w{1,30},) )password "
        r"|\bpass[:=] ?"
        rf"|\| ?password {{0,40}}+\| ?|password>)(?P<value>{_QUOTED}|[^\s<\"'`]++)",
        _is_made_up,
    ),
    (
        "a password",
        "pass",
        rf"(?i)(?<!\S){_VALUE} (?:as|is) the (?:\w++ ){{0,2}}password(?=[.,;\n]| for|\Z)",
        _is_password,
    ),
    (
        "a password",
        "password",
        r"(?i)password(?:[\"']?,?\s{1,40}+\"?value\"?[:=] ?"
        r"|\((?=[\"'])|(?-i:(?<=D))[\"'], ?(?=[\"'])"
        rf"|[\"'\])]{{0,2}}+ (?:\|\||\?\?|or) (?=[\"'])){_VALUE}",
        _is_made_up,
    ),
    (
        "a password",
        "cred|log ?in|auth",
        r"(?i)(?:\b(?:credentials|creds|login)(?::| is| are| as| with)|\blog in (?:as|with)) `?"
        rf"(?-i:[a-z])[\w.@-]{{0,64}}+`?(?::| ?/ ?){_VALUE}",
        _is_made_up,
    ),
    # On the lines below its label: in a fence, or in the first row of a table.
    (
        "a password",
        "pass",
        rf"(?i)password(?: for [^\n:]{{1,40}}?)?(?: is)?:\s++```\w*+\s++{_VALUE}\s++```",
        _is_made_up,
    ),
    *(
        (
            "a password",
            r"\| *password *\|",
            rf"(?im)^{cells} *+password *+\|.*\n[|: -]++\n{cells} *+{_VALUE} *+\|",
            _is_made_up,
        )
        for cells in (r"\|" + r"[^|\n]*+\|" * before for before in (1, 2, 3))
    ),
    ("a password", "auth", rf"(?i)auth ?=? ?\({_QUOTED}, ?{_QUOTED_VALUE}\)", _is_password),
    (
        "a secret key",
        _ANY_KEY,
        r"(?:SECRET(?:_KEY)?|API_KEY)=[\"']?(?P<value>[a-z]{12,}+)(?![\w.(\[])",
        _is_value,
    ),
    ("a secret key", "client_?secret", rf"(?i)client_?secret{_EQUALS}{_VALUE}", _is_password),
    ("a secret key", _ANY_KEY, rf"(?i){_KEY}{_STAGE}{_EQUALS}{_VALUE}", _is_key),
    ("a secret key", _ANY_KEY, rf"(?i){_KEY}{_IS}{_VALUE}", _is_key),
    (
        "a secret key",
        _ANY_KEY,
        rf"(?i){_KEY}(?:[`*\"']{{0,2}}+,?[ \t|]{{1,40}}+|\s++value: |>)"
        rf"(?P<value>{_QUOTED}|[\w+/=.~-]++)",
        _is_random_but_no_id,
    ),
    (
        "a secret key",
        "_key",
        rf"[A-Z\d](?<!PUBLIC)(?<!CACHE)(?<!PUBLISHABLE)_KEY{_EQUALS}{_VALUE}",
        _is_random,
    ),
)
