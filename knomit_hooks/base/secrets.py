"""Recognising secrets, and removing them before any text is clipped, stored or shown.

A value is a secret if its form gives it away, if its surroundings call it one, or if it is random.
Each pattern is compiled only when its telltale is in the text, and every repetition that could be
retried is bounded or possessive, so the time is linear.
"""

import re
from functools import cache

from knomit_hooks.base import text


def _joined(starts: tuple[str, ...], ends: tuple[str, ...]) -> tuple[str, ...]:
    """Return each start followed by each end. Narrow telltales spare a hook the compiling."""
    return tuple(start + end for start in starts for end in ends)


REDACTED = "[redacted]"

_MOST_EXAMINED = 16_000
_NOT_SPACE = "".join(map(chr, range(0x21, 0x7F)))
_SHORTEST_RANDOM = 20
_END_OF_QUESTION = 120
# Ordinary names start with these too, so a token must have its full form.
_ORDINARY_PREFIXES = ("npm_", "hf_", "SG.", "ASIA", "pypi-")
_GIT_ID_LENGTHS = (40, 64)
_GIT_WORDS = ("commit", "sha", "rev", "git ", "hash", "blob", "cherry", "reset", "checkout")

# Each kind of token, its prefixes, and what must follow one. That is the length of a real token,
# so that prose about a prefix, or `sk-learn`, passes.
TOKEN_FORMS = (
    ("an AWS key", ("AKIA", "ASIA"), r"[0-9A-Z]{16}\b"),
    ("a GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"[A-Za-z0-9]{20}"),
    ("a GitHub token", ("github_pat_",), r"\w{20}"),
    ("a GitLab token", ("glpat-", "glrt-", "gldt-"), r"[\w-]{20}"),
    ("a Slack token", ("xox",), r"[a-z]-\d[\w-]{10}"),
    ("a Google key", ("AIza",), r"[\w-]{30}"),
    ("a Google key", ("ya29.",), r"[\w-]{20}"),
    ("an API key", ("sk-ant-", "sk-proj-"), r"[\w-]{20}"),
    ("an API key", ("sk-",), r"[A-Za-z0-9]{20}"),
    ("a Stripe key", ("sk_live_", "sk_test_", "rk_live_", "rk_test_"), r"[A-Za-z0-9]{16}"),
    ("a Stripe key", ("whsec_",), r"[A-Za-z0-9]{16}"),
    ("an access token", ("npm_", "hf_", "shpat_"), r"[A-Za-z0-9]{20}"),
    ("an access token", ("dop_v1_", "lin_api_", "shpss_", "AGE-SECRET-KEY-"), r"[A-Za-z0-9]{20}"),
    ("an access token", ("pypi-Ag", "hvs.CA", "GOCSPX-", "dckr_pat_", "ATATT3"), r"[\w-]{20}"),
    ("an access token", ("SG.",), r"[\w-]{16,}+\.\w"),
)

# The programs that take a password joined to `-p`.
_MYSQL_CLIENTS = (
    *("mysql", "maria", "mycli", "mydumper", "myloader", "xtrabackup", "innobackupex", "percona"),
    *("mytop", "innotop", "obclient", "memsql", "singlestore", "tidb", "dolt"),
)
MYSQL_CLIENT = f"(?:{'|'.join(_MYSQL_CLIENTS)})"

# Other programs, each with a way of its own to be given a password.
PROGRAMS = ("7z", "zip ", "pass:", "smbclient", "sqlplus", "add_user", "cqlsh", " -password")
BEFORE_ITS_PASSWORD = (
    r"(?:\b7za? [a-z] [^\n]{0,200}?(?<= )-p|\b(?:un)?zip [^\n]{0,200}?(?<= )-P | -pass\w* pass:"
    r"|\bsmbclient [^\n]{0,200}?-U ?[\w.\\-]++%|\bsqlplus (?:-\w++ )?\w++/|\bcqlsh [^\n]{0,200}?-p "
    r"|\brabbitmqctl add_user \S++ |\binflux [^\n]{0,200}?-password )"
)

_SIGNS = (":", "=", " :", " =", '"', "'", "**", "\\")
_ACCOUNTS = ("auth", "login", "cred", "creds", "credential", "credentials")
_LOGINS = ("credentials", "creds", "zugangsdaten", "identifiants", "credenciales", "credenciais")

# Names for a secret.
_PASSWORD_TELLTALES = (
    *("passw", "passph", "passcode", "pwd", "senha", "contrase", "mot de passe", "mdp"),
    *("kennwort", "パスワード", "密码", "密碼", "비밀번호", "비번", "口令", "пароль"),
)
PASSWORD = (
    r"(?:pass(?:word|wd|wort|phrase|code)|senha|contrase[nñ]a|mot de passe|\bmdp\b|kennwort"
    r"|パスワード|密[码碼]|비밀번호|비번|口令|пароль)"
)
_SHORT_TELLTALES = ("pw", *_joined(("the ", "my ", "db ", "admin ", "root ", "wrong "), ("pass",)))
# Only what comes before "pass" tells the noun from the verb.
_SHORT_PASSWORD = r"\b(?:(?:the|my|db|admin|root|wrong) pass|pwd?)\b"
_KINDS_OF_KEY = (
    *("api", "access", "private", "auth", "license", "signing", "encryption", "master", "account"),
    *("the", "wrong"),
)
_KEY_TELLTALES = (
    *("secret", "token", "credential", "creds", "chave", "clave", "schlüssel", "clé", "jeton"),
    *_joined(_KINDS_OF_KEY, ("key", " key", "-key")),
    "_key",
    *("トークン", "apiキー", "密钥", "金鑰", "令牌", "토큰"),
)
_KEY = (
    r"(?:secret|token(?!s\b|iz)|credential|\bcreds\b|chave|\bclave|schlüssel|\bclé\b|jeton"
    rf"|(?:{'|'.join(_KINDS_OF_KEY)})[ _-]?key|(?<!primary|foreign)(?<!sort)(?<!cache)_key\b"
    r"|トークン|apiキー|密钥|金鑰|令牌|토큰)"
)
_VARIABLE_TELLTALES = ("secret", "token", "api_key", "apikey", "password")
_IN_CAPITALS = tuple(map(str.upper, _VARIABLE_TELLTALES))
_VARIABLE = r"\w{0,40}?(?:SECRET|TOKEN|API_?KEY|PASSWORD)\w{0,40}+"

# What joins a name to its value.
_TYPE = r"(?:Optional\[str\]|SecretStr|&?str(?:ing)?|bytes)(?: \| None)?+(?![\w-])"
_EQUALS = (
    rf"""(?:\\*+["'`*\]]){{0,3}}+\s{{0,8}}+(?:: ?{_TYPE} ?)?+"""
    r"(?:=>|(?<= )->|→|:=|[!=]==?|[:=：])[*]{0,2}+\s{0,8}+"
)
_ASSIGNED = rf"[\w-]{{0,40}}+{_EQUALS}"
_IS = r"(?:is|was|defaults to|to|(?:agora )?é|era|should be|es|est|c['’]est|ist|lautet)"
_OF = r"(?:for|of|on|in|to|do|da|de|del|du|pour|para|f[üu]r|von|vom)"
_SAID = (
    r"(?:(?:['’]s| [-–—]|\s{1,4}+"
    rf"(?:{_OF}(?: \S{{1,40}}+){{1,5}} |\([^()\n]{{1,40}}+\) )?{_IS})"
    r"(?: (?:actually|now|still|just|really))?:? | ?(?:は|を|是|为|為|改成|用|는|은) ?)"
)
_OFFERED = (
    r"\b(?:use|try|with|to|is|it['’]?s|be|here|one|usa|tenta|prueba|con|com|es|utilise|essaie|avec"
    r"|mets|c['’]?est|nimm|nutze|benutze|verwende|probier|versuch|mit|ist)"
    r"(?: (?:this(?: one)?|now|actually))?:? "
)
# After these, even a plain word is a password: it comes with its user, or someone says they set it.
PASSWORD_GIVEN = (
    r"\b(?:(?:in|on|connect|authenticate) as \S{1,40}+ (?:with|using|and) (?:the )?password"
    r"|user(?:name)?(?:: \S{1,40}+| (?:admin|root|postgres|deploy|test|demo),?) (?:and )?password:?"
    r"|(?:I|we)(?:['’]ve| have| just)? (?:changed|(?:re)?set) (?:\w++ ){0,3}password to) "
)
_WITHIN_SENTENCE = r"[^\n]{0,60}?"

# What a value looks like.
# Inside a shell's string, or JSON's, a quote has backslashes before it: more at each depth.
_QUOTED = r"""(?:\\{0,64}+(?:"[^"\n]{1,256}"|'[^'\n]{1,256}')|`[^`\n]{1,256}`)"""
_VALUE = rf"(?:[bf]?{_QUOTED}|\S++)"
_ASCII_VALUE = rf"(?:{_QUOTED}|[!-~]++)"
_NO_KEYWORD = (
    r"(?!(?:true|false|none|null|nil|undefined|yes|no|ok|str|string|bytes|any|int|number|token"
    r"|secret|required|optional|\d{1,4})\b(?![-@#$%&*+!]\w))"
)
# A word of prose, a type, a small number or a call is not a secret.
_UNLIKE_PROSE = (
    r"""(?![a-z_.]{1,80}+\()(?=b?\\{0,64}+["'`]"""
    r"|(?=[!-~]{6})[!-~]{0,64}?(?:\d|[!@#$%^&*+]\w)|[!-~]{16})"
)
# Stricter, for a value that is some way from its label: no path, file, version or algorithm.
_MADE_UP = (
    r"""(?=["'`]?+(?![!-~]{0,80}(?:/|\w\(|\.[a-z]{1,4}\b))"""
    r"(?!(?:sha|md|aes|rsa|[her]s|base|utf|argon|pbkdf|oauth|ed|x|v|python|gpt|claude|u?int)-?\d)"
    r"(?=[!-~]{6})(?=[!-~]{0,64}?[a-z])[!-~]{0,64}?(?:\d|[!@#$%^&*+]\w))"
)
# A plain word that ends its clause, and does not describe the secret.
_LAST_WORD = (
    r"(?!(?:wrong|right|correct|incorrect|invalid|valid|empty|blank|fine|good|weak|strong|short"
    r"|long|gone|same|there|here|this|that|them|again|one|now|null|none|secret|private|public|safe"
    r"|secure|insecure|hidden|unknown|known|shown|sent|reset|unset|stale|plaintext|random|empty"
    r"|mine|yours|ours|above|below|instead|something|another|later|errad[ao]|falsch|faux"
    r"|leer|kurz|richtig|pflicht|abgelaufen|vide|court|requis|vac[ií][ao]|corta|curta)\b"
    r"|[a-z]{0,30}(?:ed|ing|ble|ive|(?<!f)ly|al|ent|ary|ory|ct[ao]|oire|[oa]ri[ao]|[ai]d[ao]"
    r"|lich|tig)\b)[a-z][a-z-]{3,63}+(?=[.,;!)]?(?:\s*+$|\n)|[.,;!] "
    r"| (?:instead|now|not|please|for|last|yesterday|today|and the user|on (?:all|both|every))\b)"
)
_IS_WRONG = (
    r"(?:(?:wrong|bad|old|incorrect|invalid|mauvais|falsches) "
    rf"(?:\w{{1,20}} )?(?:{PASSWORD}|pass\b|pwd?\b)"
    rf"|{PASSWORD} (?:is |was |has )?(?:wrong|incorrect|changed|expired|errada|incorrecta)"
    rf"|{PASSWORD} (?:isn['’]?t|is not|ist falsch|est faux))"
)
# In "tests pass: 12" and "second pass: names", the word is no password.
_NO_VERB = "".join(
    rf"(?<!{word} )"
    for word in (
        *("[a-z]{4}s", "test", "all", "they", "should", "must", "to", "now", "still"),
        *("first", "second", "third", "last", "final", "next", "one", "single", "each"),
    )
)
# Code that looks a secret up shows only where it is kept.
_NO_LOOKUP = (
    r"(?!(?:os|process|request|req|settings|config)\.[A-Za-z_.]{1,80}+(?:\[.\w{1,80}.\])?"
    r"[,;)]?(?!\S))"
)
_FIRST_ARGUMENTS = rf"(?:(?:\w{{1,20}}=)?(?:{_QUOTED}|[\w.]{{1,60}}+),\s{{0,40}}+){{1,2}}"

# Each rule has telltales, one of which the text must hold, in any case unless it is in capitals,
# and a pattern. What its group 1 matches is the label, which is kept. The rest is the secret.
_IN_COMMANDS = (
    (("authorization",), rf"(?i)(authorization{_ASSIGNED}\\*+[\"']?(?:basic|bearer|token) )\S++"),
    (("bearer ",), rf"(?i)(bearer ){_UNLIKE_PROSE}\S++"),
    (("cookie:",), r"(?i)(cookie: ?)[^\s=]{1,64}+=[^\n\"']++"),
    (("curl ", "--auth"), r"( (?:-u ?|--(?:user|auth)[ =])[\"']?[^\s:]{1,128}+:)\S++"),
    (PROGRAMS, rf"({BEFORE_ITS_PASSWORD})(?:{_QUOTED}|[^\s@]++(?=@\w++(?!\S))|\S++)"),
    (("from-literal",), rf"(\bsecret generic [^\n]{{0,200}}?--from-literal[= ][\w.-]++=){_VALUE}"),
    # JSON whose quotes are encoded for a page, a URL or another JSON string.
    (
        ("&quot;", "%22", "\\u0022"),
        rf"(?i)((?:{PASSWORD}|secret|token|api_?key)(&quot;|%22|\\u0022)(?::|%3A) ?\2)"
        r"\S{1,256}?(?=\2)",
    ),
    (("sqlcmd",), r"(sqlcmd[^\n]{0,200}? -P ?)\S++"),
    (("secret set",), rf"(secret set [^\n]{{0,200}}?(?:--body|--value|-b)[ =]){_VALUE}"),
    (
        ("-stdin", "sudo -s", "--with-token", "chpasswd"),
        rf"(\becho (?:-n )?)(?![\"']?\$){_VALUE}"
        r"(?= ?\|[^\n|]{0,200}?(?:--password-stdin|--with-token|sudo -S|chpasswd))",
    ),
    (
        (*_MYSQL_CLIENTS, "sshpass"),
        rf"((?i:{MYSQL_CLIENT})(?:[^\n]|\\\n){{0,400}}?\s-p|sshpass -p ?){_VALUE}",
    ),
    # Any other client, or an alias, is known by its flag for a user.
    (
        (" -u",),
        rf"( -u ?[\w$]\S{{0,64}}+(?: \S{{1,80}}+){{0,6}}? -p)"
        rf"(?![\d:]++\s)(?=\S{{4}}){_VALUE}",
    ),
    ((" -u",), rf"( -p)(?![\d:]++\s)(?=\S{{4}}){_VALUE}(?=(?: \S{{1,80}}+){{0,6}}? -u ?\w)"),
    (
        ("login", "redis-", "mongo"),
        r"((?:(?:docker|az) login|redis-cli|mongosh)[^\n]{0,200}? -[pa] )\S++",
    ),
    (
        ("-pass", "requirepass", "storepass", "keypass"),
        rf"(?i)(--(?:\w++-)?pass(?:word|wd|phrase)? |(?:require|store|key)pass ){_VALUE}",
    ),
    (("machine ",), r"(\bmachine \S++\s++login \S++\s++password )\S++"),
    (("identified ",), rf"(?i)(identified (?:with \w++ )?by ){_VALUE}"),
    (("jdbc:oracle",), r"(jdbc:oracle:\w++:\w++/)\S{1,128}(?=@)"),
    (("htpasswd -",), rf"(htpasswd -\w{{0,4}}b\w{{0,4}} \S++ \S++ ){_VALUE}"),
    (("ldap",), rf"(\bldap[a-z]++ [^\n]{{0,200}}?-w ){_VALUE}"),
    (("access_key ",), r"(?i)(secret_access_key )(?=\S{0,40}\d)\S{12,}+"),
    (("securestring",), rf"(?i)(ConvertTo-SecureString (?:-String )?){_QUOTED}"),
    (("@tcp(",), r"(:)[^\s:]{1,128}(?=@tcp\()"),
    (("key=", "sig="), r"([?&](?:key|sig)=)[\w%-]{12,}+"),
    (("pwd=",), r"(?i)(\bpwd=)(?![/$])[^\s;]++"),
)
_IN_CODE = (
    (("</",), rf"(?i)(<{_VARIABLE}>)[^<\n]{{6,256}}+"),
    (
        ("password(", "pw(", "key(", "token(", "secret("),
        rf"(?i)((?:password|hashpw|checkpw|(?:set|with)_?(?:api_?key|\w{{0,9}}token|secret))\()"
        rf"b?{_QUOTED}",
    ),
    (("jwt.",), rf"(\bjwt\.(?:sign|verify|encode|decode)\([^\n()]{{1,200}}?, ?){_QUOTED}(?=[,)])"),
    # A default, and a name whose value is in the next attribute or field.
    (
        _VARIABLE_TELLTALES,
        rf"""(?i)((?:SECRET|TOKEN|API_?KEY|PASSWORD)(?:_KEY)?\\*+["'\])]{{0,2}}+"""
        rf"""(?: (?:\|\||\?\?|or) |,?\s{{0,40}}+\\*+"?value\\*+"?[:=] ?)){_QUOTED}""",
    ),
    (_PASSWORD_TELLTALES, rf"(?i)(\| ?{PASSWORD} {{0,40}}+\| ?){_MADE_UP}[^\s|]++"),
    (
        ("password'", 'password"'),
        rf"""(?i)(password["'](?:\]["'])?(?:\)\.(?:fill|type|send_?keys)\(|, ?))"""
        rf"{_QUOTED}(?=\))",
    ),
    (
        _joined((*_ACCOUNTS, "authenticate", "signin", "sign_in", "connection"), ("(", *_SIGNS)),
        r"(?i)((?:auth(?:enticate)?|login|cred(?:ential)?s?|sign_?in|getConnection)"
        rf"(?:{_EQUALS})?[(\[]\s{{0,40}}+{_FIRST_ARGUMENTS}){_QUOTED}(?=,?\s{{0,40}}+[)\]])",
    ),
    (
        _joined(_ACCOUNTS, (" is ", " are ", *_SIGNS)),
        rf"(?i)((?:auth|login|cred(?:ential)?s?)(?:{_EQUALS}| (?:is|are) )[\"'`]?"
        r"[\w.@-]{1,64}+(?::| / |/(?=[a-z]++\d)))(?![/\d]{2,5}\b|//)[^\s\"'`]{4,}+",
    ),
    (
        _IN_CAPITALS,
        rf"""(\b{_VARIABLE}(?:["'], ?(?=["'])|\s{{1,40}}+value: ))(?!\$){_VALUE}""",
    ),
    (
        _IN_CAPITALS,
        rf"(\bENV {_VARIABLE} |(?:SECRET(?:_KEY)?|_TOKEN|API_KEY)=)(?!\$){_VALUE}",
    ),
    (("client_secret=",), r"(client_secret=)(?![${<]|\w++[.(\[,)])[^\s&\"']{6,}+"),
    (
        (*_PASSWORD_TELLTALES, "_pass", "_pw"),
        rf"(?i)((?:{PASSWORD}|_pass\b|_pwd?\b)[a-z0-9_-]{{0,40}}+{_EQUALS})"
        rf"{_NO_LOOKUP}{_VALUE}",
    ),
    (
        _joined(("pass", "pw", "pwd", "psk", "pin"), _SIGNS),
        rf"(?i)((?:(?<![a-z]){_NO_VERB}|(?-i:(?<=[a-z])(?=P)))(?:pass|pwd?|psk){_EQUALS}(?![/$])"
        rf"{_NO_KEYWORD}|\bpass{_EQUALS}{_MADE_UP}|\bpin{_EQUALS}(?=[\"']?\d{{4}})){_VALUE}",
    ),
    (
        _KEY_TELLTALES,
        rf"(?i)({_KEY}(?:{_ASSIGNED}|{_SAID})|--(?:token|secret|api-key) )"
        rf"{_NO_LOOKUP}{_UNLIKE_PROSE}(?:b?{_ASCII_VALUE})",
    ),
    (
        _joined(("secret", "token", "key"), _SIGNS),
        rf"(?im)((?:secret|token|api[ _-]?key){_EQUALS}){_NO_KEYWORD}{_LAST_WORD}",
    ),
)
_IN_PROSE = (
    (
        (*_PASSWORD_TELLTALES, *_SHORT_TELLTALES),
        rf"(?i)((?:{PASSWORD}(?:{_SAID}| )|{_SHORT_PASSWORD}{_SAID}){_UNLIKE_PROSE}"
        rf"|\bpw {_MADE_UP}){_ASCII_VALUE}",
    ),
    (_PASSWORD_TELLTALES, rf"(?i)({PASSWORD}(?:{_SAID})(?<![^s] to )){_LAST_WORD}"),
    (("password",), rf"(?i)({PASSWORD_GIVEN}){_LAST_WORD}"),
    (
        (*_PASSWORD_TELLTALES, "wrong pass", "wrong pw"),
        rf"(?i)({_IS_WRONG}{_WITHIN_SENTENCE}{_OFFERED})(?:{_QUOTED}|\d{{4,}}+\b|{_LAST_WORD})",
    ),
    (
        (*_PASSWORD_TELLTALES, *_KEY_TELLTALES, "wrong pass", "pw"),
        rf"(?i)((?:{PASSWORD}|{_KEY}|wrong pass\b|\bpw\b){_WITHIN_SENTENCE}"
        rf"(?:{_OFFERED}|[^\0-\x7f] ?)){_MADE_UP}{_ASCII_VALUE}",
    ),
    (
        (*_PASSWORD_TELLTALES, *_joined(("is ", "as "), ("the token", "the secret", "the api"))),
        rf"(?i)()(?<!\S)(?:{_QUOTED}|{_MADE_UP}\S{{6,128}}+)"
        r"(?=,? (?:as|als|comme|como|(?:is|for|that['’]?s)(?= the| my)) "
        rf"(?:\w{{1,20}} ){{0,3}}(?:{PASSWORD}|secret|token|api key)(?! (?:field|input|column)))",
    ),
    (("as the passw",), rf"(?i)(\b(?:use|try) )(?!this |that )\w{{4,64}}+(?= as the {PASSWORD})"),
    (
        (" pass ", " pw "),
        rf"(?i)(\b(?:user(?:name)?|login)\b[^\n]{{1,40}}? (?:pass|pw) ){_MADE_UP}{_ASCII_VALUE}",
    ),
    (("pin is ", "pin code", "otp"), r"(?i)(\b(?:pin|t?otp)(?: code)?(?: is|:)? )\d{4,}+\b"),
    (
        _LOGINS,
        rf"(?i)((?:{'|'.join(_LOGINS)})(?: ?:| sind| sont| son| são)? [\w.@-]{{1,64}}+(?::| / ))"
        rf"(?!//)[!-~]{{4,}}+",
    ),
    # In these languages the value runs straight into the grammar around it.
    (
        ("パスワードは", "비밀번호는"),
        r"(パスワードは ?|비밀번호는 ?)[!-~]{4,}+(?= ?(?:です|だよ|야|이야|입니다))",
    ),
    (
        _joined(("log in", "login", "sign in"), (" with ", " as ")),
        r"(?i)((?:log ?in|sign in) (?:with|as) [\w.@-]{1,64}+(?: ?/ ?|:| and | with ))"
        rf"{_MADE_UP}{_ASCII_VALUE}",
    ),
)

RULES = (*_IN_COMMANDS, *_IN_CODE, *_IN_PROSE)

# A word that has a digit, and is no part of a path, an address or a longer name.
_SHORT_WORD = (
    r"""(?<![^\s"'`:])(?=[^\s\d]{0,18}+\d)[A-Za-z0-9][A-Za-z0-9!@#$%&]{7,18}+"""
    r"""(?=[.,;?]?(?![^\s"'`)]))"""
)
# An id in hexadecimal, a duration, a size, a name with a number after a sign, and one in code.
_NUMBERED_NAME = (
    r"(?:0x)?[\dA-Fa-f]++|(?:\d++[dhmsx])++\d*+"
    r"|(?:[a-z][A-Za-z]*+|(?i:bug|issue|ticket|fixes|closes))[@#%&]v?\d++|\w++@v\d++"
    r"|[a-z]{2}\w*(?:To[A-Z]|V\d)\w*+"
)

# Rules for the secrets that need no label.
_FORMS = (
    (
        ("private key",),
        r"(?s)()-{0,5}BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY"
        r".*?(?:END [A-Z0-9 ]{0,30}KEY[A-Z ]{0,6}-*|\Z)",
    ),
    # After a host, digits and a slash are a port and a path. They are a password if a host follows.
    (
        ("://", ":\\/"),
        r"(:\\*+/\\*+/[^\s:/]{0,128}+:)"
        r"(?!(?:(?<=localhost:)|(?<=\.\d:))\d{1,5}[/?]|\d{1,5}[/?](?:\S{0,512}?[/=])?@"
        r"|\d{2,5}[/?][^\s@]{0,512}+@(?:v?\d++(?:\.\d++){0,2}(?![.\d])|latest))\S{1,512}(?=@)",
    ),
    (("hooks.slack", "/webhooks/"), r"(hooks\.slack\.com/services/|/api/webhooks/(?=\d))\S++"),
    (("eyj",), r"()(?<![\w-])eyJ[\w-]{8,}+\.[\w.-]++"),
)


def redact(content: str) -> str:
    """Return `content` without its secrets. Only the start of a very long text is returned."""
    # A hidden character could split a secret that is joined up again when it is shown.
    content = text.inert(_within(content, _MOST_EXAMINED))
    present = _telltales_in(content.lower()).union(filter(content.__contains__, _IN_CAPITALS))
    content = _with_rules(content, _FORMS, present)
    content = _with_rules(_without_vendor_tokens(content), RULES, present)
    if any(map(content.__contains__, "0123456789")):
        content = re.sub(_SHORT_WORD, _unless_made_up, content)
    if max(map(len, content.split()), default=0) >= _SHORTEST_RANDOM:
        content = re.sub(r"[A-Za-z0-9+/_-]{20,}+=*", _unless_random, content)
    return content


def redact_lines(lines: list[str]) -> list[str]:
    """Return as many lines without their secrets, of which one may span several."""
    # A line that is cut short is no longer than `redact` reads, with room for those around it.
    lines = [_within(line, _MOST_EXAMINED // 2) for line in lines]
    shown: list[str] = []
    while len(shown) < len(lines):
        # Each batch starts with the line before it, which may label its first value.
        above = lines[len(shown) - 1][-_END_OF_QUESTION:] if shown else ""
        batch, size = [above], len(above)
        for line in lines[len(shown) :]:
            if (size := size + len(line) + 1) > _MOST_EXAMINED:
                break
            batch.append(line)
        shown += redact("\n".join(batch).replace("\r", " ")).split("\n")[1:]
    return [new or (old.strip() and REDACTED) for old, new in zip(lines, shown, strict=True)]


def excerpt(content: str, limit: int) -> str:
    """Return the start of `content` as one safe line."""
    return text.one_line(redact(content), limit)


def redact_answer(question: str, answer: str) -> str:
    """Redact the made-up words in `answer`, if the end of `question` asks for a secret."""
    asked = question[-_END_OF_QUESTION:].lower()
    if not any(map(asked.__contains__, (*_PASSWORD_TELLTALES, "token", "secret", "api key"))):
        return answer
    return re.sub(rf"(?i)(?<!\S)(?!\[redacted){_MADE_UP}[!-~]++", REDACTED, answer)


def both_ends(content: str, limit: int) -> str:
    """Return one safe line that leaves out the middle: a reply opens on a claim, ends on a plan."""
    line = text.one_line(redact(content))
    if len(line) <= limit:
        return line
    half = limit // 2 - 2
    return f"{line[:half].rstrip()} … {line[-half:].lstrip()}"


def _within(content: str, limit: int) -> str:
    # Half a secret would not be recognised, so the cut takes the whole of the last word.
    return content if len(content) <= limit else content[:limit].rstrip(_NOT_SPACE) + "…"


def _telltales_in(lowered: str) -> set[str]:
    groups = _telltales_by_start()
    starts = filter(lowered.__contains__, groups)
    return {telltale for start in starts for telltale in groups[start] if telltale in lowered}


@cache
def _telltales_by_start() -> dict[str, set[str]]:
    """Group every rule's telltales by their first letters, so that one search rules out many."""
    groups: dict[str, set[str]] = {}
    for telltales, _ in (*_FORMS, *RULES):
        for telltale in telltales:
            groups.setdefault(telltale[:4], set()).add(telltale)
    return groups


def _with_rules(
    content: str, rules: tuple[tuple[tuple[str, ...], str], ...], present: set[str]
) -> str:
    for telltales, pattern in rules:
        if not present.isdisjoint(telltales):
            content = re.sub(pattern, _label_alone, content)
    return content


def _label_alone(match: re.Match[str]) -> str:
    """Keep a secret's label and its line ends, so that the lines after it keep their numbers."""
    return match[1] + REDACTED + "\n" * match[0].count("\n", len(match[1]))


def _without_vendor_tokens(content: str) -> str:
    """Redact each token that has a vendor's prefix, even if it has been cut short."""
    for _, prefixes, full_tail in TOKEN_FORMS:
        for prefix in filter(content.__contains__, prefixes):
            tail = full_tail if prefix.startswith(_ORDINARY_PREFIXES) else r"[\w-]{8}"
            # "sk-" also ends "task-".
            start = r"(?<![A-Za-z0-9])" if len(prefix) < 4 else ""
            token = rf"(?a){start}{re.escape(prefix)}(?:{tail})(?:\.?[\w-])*+"
            content = re.sub(token, REDACTED, content)
    return content


def _unless_made_up(match: re.Match[str]) -> str:
    """Redact a short word that mixes its letters, digits and signs as only a password does."""
    word = match[0]
    if not re.search("[a-z]", word) or re.fullmatch(_NUMBERED_NAME, word):
        return word
    stretches = len(re.findall("[A-Z]?[a-z]+|[A-Z]+|[0-9]+", word))
    has_capital = word != word.lower()
    is_jumbled = stretches >= len(word) * (0.55 if has_capital else 0.7)
    has_sign = re.search(r"\w[!@#$%&]\w|[a-z]\d\d++[!@#$]++$", word)
    is_disguised = re.search("[a-z]{2}[013][a-z]{2}", word) and (has_sign or word[-2:].isdigit())
    return REDACTED if is_jumbled or is_disguised or (has_sign and has_capital) else word


def _unless_random(match: re.Match[str]) -> str:
    """Redact a run that is random. Of a path, only the random names go."""
    run = match[0]
    if _is_path(match):
        names = run.split("/")
        return "/".join(REDACTED if _is_random(name, match) else name for name in names)
    return REDACTED if _is_random(run, match) else run


def _is_path(match: re.Match[str]) -> bool:
    """Tell a path from base64, which has slashes too, but no plain names between them."""
    names = match[0].split("/")
    plain = sum(bool(re.fullmatch("[A-Z]?[a-z_-]{3,}+", name)) for name in names)
    has_extension = re.match(r"\.[a-z]\w{0,7}\b", match.string[match.end() : match.end() + 10])
    signs = plain + bool(has_extension) + (not names[0])
    return len(names) > 1 and "+" not in match[0] and not match[0].endswith("=") and signs >= 2


def _is_random(run: str, match: re.Match[str]) -> bool:
    if len(run) < _SHORTEST_RANDOM:
        return False
    pieces = re.split("[+/_-]", run)
    if digests := [piece for piece in pieces if _is_public_digest(piece, match)]:
        pieces = [piece for piece in pieces if piece not in digests]
        run = "/".join(pieces)
    longest = max(pieces, key=len, default="")
    # No piece of a UUID is longer than 12.
    is_random = len(longest) > 12 and is_choppy(run)
    return is_random or (len(longest) >= _SHORTEST_RANDOM and is_choppy(longest))


def _is_public_digest(piece: str, run: re.Match[str]) -> bool:
    """Say whether `piece` of a run is a commit id, or a hexadecimal part of a URL or a path."""
    if not re.fullmatch("[0-9a-f]{7,}+|[0-9A-F]{7,}+", piece):
        return False
    before = run.string[max(0, run.start() - 300) : run.start()]
    word = re.split(r"\s", before)[-1] + run[0]
    has_extension = re.match(r"\.[A-Za-z]\w{0,7}\b", run.string[run.end() : run.end() + 10])
    if "/" in word or "\\" in word or has_extension:
        return True
    is_named = any(name in before[-24:].lower() for name in _GIT_WORDS)
    return is_named or (piece == run[0] and len(piece) in _GIT_ID_LENGTHS)


def is_choppy(run: str) -> bool:
    """Say whether `run` changes case or turns to digits all the time, as no name or path does."""
    stretches = len(re.findall("[A-Z]?[a-z]+|[A-Z]+|[0-9]+", run))
    has_digit = any(map(str.isdigit, run))
    words = re.findall("[A-Z][a-z]{3,}+|[a-z]{4,}+", run)
    spelt = sum(
        len(word) for word in words if not re.search("(?i)[^aeiouy]{4}|[jqxz].*[jqxz]", word)
    )
    return stretches >= len(run) * (0.3 if has_digit else 0.42) and spelt < len(run) * 0.47
