"""Patterns for the values that their surroundings call a secret, in code, commands and prose.

Each rule has telltales, one of which the text must hold in lower case, and a pattern. What its
group 1 matches is the label, which is kept. The rest of the match is the secret.
"""


def _joined(starts: tuple[str, ...], ends: tuple[str, ...]) -> tuple[str, ...]:
    """Return each start followed by each end. Narrow telltales spare a turn the compiling."""
    return tuple(start + end for start in starts for end in ends)


_SIGNS = (":", "=", " :", " =", '"', "'", "**")
_ACCOUNTS = ("auth", "login", "cred", "creds", "credential", "credentials")

# Names for a secret.
_PASSWORD_TELLTALES = (
    *("passw", "passph", "passcode", "pwd", "senha", "contrase", "mot de passe", "mdp"),
    *("kennwort", "パスワード", "密码", "密碼", "비밀번호", "비번"),
)
_PASSWORD = (
    r"(?:pass(?:word|wd|wort|phrase|code)|senha|contrase[nñ]a|mot de passe|\bmdp\b|kennwort"
    r"|パスワード|密[码碼]|비밀번호|비번)"
)
_KINDS_OF_KEY = ("api", "access", "private", "auth", "license", "the", "wrong")
_KEY_TELLTALES = (
    *("secret", "token", "credential", "creds", "chave", "clave", "schlüssel", "clé", "jeton"),
    *_joined(_KINDS_OF_KEY, ("key", " key", "-key")),
    "_key",
    *("トークン", "apiキー", "密钥", "金鑰", "令牌", "토큰"),
)
_KEY = (
    r"(?:secret|token(?!s\b|iz)|credential|\bcreds\b|chave|\bclave|schlüssel|\bclé\b|jeton"
    rf"|(?:{'|'.join(_KINDS_OF_KEY)})[ _-]?key|(?<!primary|foreign)(?<!sort)_key\b"
    r"|トークン|apiキー|密钥|金鑰|令牌|토큰)"
)
_VARIABLE_TELLTALES = ("secret", "token", "api_key", "password")
_VARIABLE = r"\w{0,40}?(?:SECRET|TOKEN|API_?KEY|PASSWORD)\w{0,40}+"

# What joins a name to its value.
_TYPE = r"(?:Optional\[str\]|SecretStr|&?str(?:ing)?|bytes)(?: \| None)?+(?![\w-])"
_EQUALS = (
    rf"""["'`*\]]{{0,3}}+\s{{0,8}}+(?:: ?{_TYPE} ?)?+"""
    r"(?:=>|:=|[!=]==?|[:=：])[*]{0,2}+\s{0,8}+"
)
_ASSIGNED = rf"[\w-]{{0,40}}+{_EQUALS}"
_IS = r"(?:is|was|to|(?:agora )?é|era|should be|es|est|c['’]est|ist|lautet)"
_SAID = (
    rf"(?:(?:['’]s|\s{{1,4}}+(?:(?:for|of|to|do|da|de)(?: \S{{1,40}}+){{1,5}} )?{_IS})"
    r"(?: (?:actually|now|still|just|really))?:? | ?(?:は|を|是|为|為|改成|用|는|은) ?)"
)
_OFFERED = (
    r"\b(?:use|try|with|to|is|it['’]?s|be|here|one|usa|tenta|prueba|utilise|essaie|nimm|nutze)"
    r"(?: (?:this(?: one)?|now|actually))?:? "
)
_WITHIN_SENTENCE = r"[^\n]{0,60}?"

# What a value looks like.
_QUOTED = r"""(?:"[^"\n]{1,256}"|'[^'\n]{1,256}'|`[^`\n]{1,256}`)"""
_VALUE = rf"(?:[bf]?{_QUOTED}|\S++)"
_ASCII_VALUE = rf"(?:{_QUOTED}|[!-~]++)"
_NO_KEYWORD = (
    r"(?!(?:true|false|none|null|nil|undefined|yes|no|ok|str|string|bytes|any|int|number|token"
    r"|secret|required|optional|\d{1,4})\b(?![-@#$%&*+!]\w))"
)
# A word of prose, a type, a small number or a call is not a secret.
_UNLIKE_PROSE = (
    r"""(?![a-z_.]{1,80}+\()(?=b?["'`]|(?=[!-~]{6})[!-~]{0,64}?(?:\d|[!@#$%^&*+]\w)|[!-~]{16})"""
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
    r"|mine|yours|ours|above|below|instead|something|another|later|errad[ao]|falsch|faux)\b"
    r"|[a-z]{0,30}(?:ed|ing|ble|ive|ly|al|ent|ary|ory|ct[ao])\b)"
    r"[a-z][a-z-]{3,63}+(?=[.,;!)]?(?:\s*+$|\n)|[.,;!] | (?:instead|now|not|please|for)\b)"
)
_IS_WRONG = (
    rf"(?:(?:wrong|bad|old|incorrect|invalid) (?:\w{{1,20}} )?{_PASSWORD}"
    rf"|{_PASSWORD} (?:is |was |has )?(?:wrong|incorrect|changed|expired|errada|incorrecta))"
)
# In "tests pass: 12" and "second pass: names", the word is no password.
_NO_VERB = "".join(
    rf"(?<!{word} )"
    for word in (
        *("[a-z]{4}s", "test", "all", "they", "should", "must", "to", "now", "still"),
        *("first", "second", "third", "last", "final", "next", "one", "single", "each"),
    )
)
_FIRST_ARGUMENTS = rf"(?:(?:\w{{1,20}}=)?(?:{_QUOTED}|[\w.]{{1,60}}+),\s{{0,40}}+){{1,2}}"

_IN_COMMANDS = (
    (("authorization",), rf"(?i)(authorization{_ASSIGNED}[\"']?(?:basic|bearer|token) )\S++"),
    (("bearer ",), rf"(?i)(bearer ){_UNLIKE_PROSE}\S++"),
    (("cookie:",), r"(?i)(cookie: ?)[^\s=]{1,64}+=[^\n\"']++"),
    (("curl ", "--auth"), r"( (?:-u ?|--(?:user|auth)[ =])[\"']?[^\s:]{1,128}+:)\S++"),
    (("mysql", "sshpass"), r"(mysql[^\n]{0,200}? -p|sshpass -p ?)\S++"),
    (
        ("login", "redis-", "mongo"),
        r"((?:(?:docker|az) login|redis-cli|mongosh)[^\n]{0,200}? -[pa] )\S++",
    ),
    (("-pass", "requirepass"), rf"(?i)(--(?:\w++-)?pass(?:word|wd|phrase)? |requirepass ){_VALUE}"),
    (("machine ",), r"(\bmachine \S++\s++login \S++\s++password )\S++"),
    (("identified by",), rf"(?i)(identified by ){_VALUE}"),
    (("securestring",), rf"(?i)(ConvertTo-SecureString (?:-String )?){_QUOTED}"),
    (("@tcp(",), r"(:)[^\s:]{1,128}(?=@tcp\()"),
    (("key=", "sig="), r"([?&](?:key|sig)=)[\w%-]{12,}+"),
    (("pwd=",), r"(?i)(\bpwd=)(?![/$])[^\s;]++"),
)
_IN_CODE = (
    (("</",), rf"(?i)(<{_VARIABLE}>)[^<\n]{{6,256}}+"),
    (("password(", "pw("), rf"(?i)((?:password|hashpw|checkpw)\()b?{_QUOTED}"),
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
        r"[\w.@-]{1,64}+(?::| / ))(?![/\d]{2,5}\b|//)[^\s\"'`]{4,}+",
    ),
    (
        _VARIABLE_TELLTALES,
        rf"""(\b{_VARIABLE}(?:["'], ?(?=["'])|\s{{1,40}}+value: ))(?!\$){_VALUE}""",
    ),
    (
        _VARIABLE_TELLTALES,
        rf"(\bENV {_VARIABLE} |(?:SECRET(?:_KEY)?|_TOKEN|API_KEY)=)(?!\$){_VALUE}",
    ),
    (
        (*_PASSWORD_TELLTALES, "_pass", "_pw"),
        rf"(?i)((?:{_PASSWORD}|_pass\b|_pwd?\b)[a-z0-9_-]{{0,40}}+{_EQUALS}){_VALUE}",
    ),
    (
        _joined(("pass", "pw", "pwd", "psk", "pin"), _SIGNS),
        rf"(?i)((?:(?<![a-z]){_NO_VERB}|(?-i:(?<=[a-z])(?=P)))(?:pass|pwd?|psk){_EQUALS}(?![/$])"
        rf"{_NO_KEYWORD}|\bpass{_EQUALS}{_MADE_UP}|\bpin{_EQUALS}(?=[\"']?\d{{4}})){_VALUE}",
    ),
    (
        _KEY_TELLTALES,
        rf"(?i)({_KEY}(?:{_ASSIGNED}|{_SAID})|--(?:token|secret|api-key) )"
        rf"{_UNLIKE_PROSE}(?:b?{_ASCII_VALUE})",
    ),
    (
        _joined(("secret", "token", "key"), _SIGNS),
        rf"(?im)((?:secret|token|api[ _-]?key){_EQUALS}){_NO_KEYWORD}{_LAST_WORD}",
    ),
)
_IN_PROSE = (
    (
        (*_PASSWORD_TELLTALES, *_joined(("the ", "my ", "db "), ("pass", "pw"))),
        rf"(?i)({_PASSWORD}(?:{_SAID}| ){_UNLIKE_PROSE}|\b(?:the|my|db) (?:pass|pwd?)(?:{_SAID})"
        rf"{_UNLIKE_PROSE}){_ASCII_VALUE}",
    ),
    (_PASSWORD_TELLTALES, rf"(?i)({_PASSWORD}(?:{_SAID})(?<! to )){_LAST_WORD}"),
    (
        _PASSWORD_TELLTALES,
        rf"(?i)({_IS_WRONG}{_WITHIN_SENTENCE}{_OFFERED})(?:{_QUOTED}|\d{{4,}}+\b|{_LAST_WORD})",
    ),
    (
        (*_PASSWORD_TELLTALES, *_KEY_TELLTALES),
        rf"(?i)((?:{_PASSWORD}|{_KEY}){_WITHIN_SENTENCE}(?:{_OFFERED}|[^\0-\x7f] ?))"
        rf"{_MADE_UP}{_ASCII_VALUE}",
    ),
    (
        (*_PASSWORD_TELLTALES, *_joined(("is ", "as "), ("the token", "the secret", "the api"))),
        rf"(?i)()(?<!\S)(?:{_QUOTED}|{_MADE_UP}\S{{6,128}}+)(?= (?:as|(?:is|for)(?= the| my)) "
        rf"(?:\w{{1,20}} ){{0,3}}(?:{_PASSWORD}|secret|token|api key)(?! (?:field|input|column)))",
    ),
    (
        (" pass ", " pw "),
        rf"(?i)(\b(?:user(?:name)?|login)\b[^\n]{{1,40}}? (?:pass|pw) ){_MADE_UP}{_ASCII_VALUE}",
    ),
    (("pin is ", "pin code"), r"(?i)(\bpin(?: code)?(?: is|:)? )\d{4,}+\b"),
    (
        _joined(("log in", "login", "sign in"), (" with ", " as ")),
        r"(?i)((?:log ?in|sign in) (?:with|as) [\w.@-]{1,64}+(?: ?/ ?|:| and | with ))"
        rf"{_MADE_UP}{_ASCII_VALUE}",
    ),
)

RULES = (*_IN_COMMANDS, *_IN_CODE, *_IN_PROSE)
