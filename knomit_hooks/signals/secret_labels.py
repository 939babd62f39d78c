"""Patterns for the values that their surroundings call a secret, in code, commands and prose.

Each rule has telltales, one of which the text must hold in lower case, and a pattern. What its
group 1 matches is the label, which is kept. The rest of the match is the secret.
"""


def _joined(starts: tuple[str, ...], ends: tuple[str, ...]) -> tuple[str, ...]:
    """Return each start followed by each end. Narrow telltales spare a hook the compiling."""
    return tuple(start + end for start in starts for end in ends)


_SIGNS = (":", "=", " :", " =", '"', "'", "**")
_ACCOUNTS = ("auth", "login", "cred", "creds", "credential", "credentials")
_LOGINS = ("credentials", "creds", "zugangsdaten", "identifiants", "credenciales", "credenciais")

# Names for a secret.
_PASSWORD_TELLTALES = (
    *("passw", "passph", "passcode", "pwd", "senha", "contrase", "mot de passe", "mdp"),
    *("kennwort", "パスワード", "密码", "密碼", "비밀번호", "비번", "口令", "пароль"),
)
_PASSWORD = (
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
_VARIABLE = r"\w{0,40}?(?:SECRET|TOKEN|API_?KEY|PASSWORD)\w{0,40}+"

# What joins a name to its value.
_TYPE = r"(?:Optional\[str\]|SecretStr|&?str(?:ing)?|bytes)(?: \| None)?+(?![\w-])"
_EQUALS = (
    rf"""["'`*\]]{{0,3}}+\s{{0,8}}+(?:: ?{_TYPE} ?)?+"""
    r"(?:=>|(?<= )->|→|:=|[!=]==?|[:=：])[*]{0,2}+\s{0,8}+"
)
_ASSIGNED = rf"[\w-]{{0,40}}+{_EQUALS}"
_IS = r"(?:is|was|to|(?:agora )?é|era|should be|es|est|c['’]est|ist|lautet)"
_OF = r"(?:for|of|to|do|da|de|del|du|pour|para|f[üu]r|von|vom)"
_SAID = (
    rf"(?:(?:['’]s|\s{{1,4}}+(?:{_OF}(?: \S{{1,40}}+){{1,5}} )?{_IS})"
    r"(?: (?:actually|now|still|just|really))?:? | ?(?:は|を|是|为|為|改成|用|는|은) ?)"
)
_OFFERED = (
    r"\b(?:use|try|with|to|is|it['’]?s|be|here|one|usa|tenta|prueba|con|com|es|utilise|essaie|avec"
    r"|mets|c['’]?est|nimm|nutze|benutze|verwende|probier|versuch|mit|ist)"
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
    r"|mine|yours|ours|above|below|instead|something|another|later|errad[ao]|falsch|faux"
    r"|leer|kurz|richtig|pflicht|abgelaufen|vide|court|requis|vac[ií][ao]|corta|curta)\b"
    r"|[a-z]{0,30}(?:ed|ing|ble|ive|ly|al|ent|ary|ory|ct[ao]|oire|[oa]ri[ao]|[ai]d[ao]|lich|tig)\b)"
    r"[a-z][a-z-]{3,63}+(?=[.,;!)]?(?:\s*+$|\n)|[.,;!] | (?:instead|now|not|please|for)\b)"
)
_IS_WRONG = (
    r"(?:(?:wrong|bad|old|incorrect|invalid|mauvais|falsches) "
    rf"(?:\w{{1,20}} )?(?:{_PASSWORD}|pass\b|pwd?\b)"
    rf"|{_PASSWORD} (?:is |was |has )?(?:wrong|incorrect|changed|expired|errada|incorrecta)"
    rf"|{_PASSWORD} (?:isn['’]?t|is not|ist falsch|est faux))"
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

_IN_COMMANDS = (
    (("authorization",), rf"(?i)(authorization{_ASSIGNED}[\"']?(?:basic|bearer|token) )\S++"),
    (("bearer ",), rf"(?i)(bearer ){_UNLIKE_PROSE}\S++"),
    (("cookie:",), r"(?i)(cookie: ?)[^\s=]{1,64}+=[^\n\"']++"),
    (("curl ", "--auth"), r"( (?:-u ?|--(?:user|auth)[ =])[\"']?[^\s:]{1,128}+:)\S++"),
    (("sqlcmd",), r"(sqlcmd[^\n]{0,200}? -P ?)\S++"),
    (("secret set",), rf"(secret set [^\n]{{0,200}}?(?:--body|--value|-b)[ =]){_VALUE}"),
    (
        ("-stdin", "sudo -s", "--with-token"),
        rf"(\becho (?:-n )?)(?![\"']?\$){_VALUE}"
        r"(?= ?\|[^\n|]{0,200}?(?:--password-stdin|--with-token|sudo -S))",
    ),
    (("mysql", "sshpass"), r"(mysql[^\n]{0,200}? -p|sshpass -p ?)\S++"),
    (
        ("login", "redis-", "mongo"),
        r"((?:(?:docker|az) login|redis-cli|mongosh)[^\n]{0,200}? -[pa] )\S++",
    ),
    (
        ("-pass", "requirepass", "storepass", "keypass"),
        rf"(?i)(--(?:\w++-)?pass(?:word|wd|phrase)? |(?:require|store|key)pass ){_VALUE}",
    ),
    (("machine ",), r"(\bmachine \S++\s++login \S++\s++password )\S++"),
    (("identified by",), rf"(?i)(identified by ){_VALUE}"),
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
        rf"""(?i)((?:SECRET|TOKEN|API_?KEY|PASSWORD)(?:_KEY)?["'\])]{{0,2}}+"""
        rf"""(?: (?:\|\||\?\?|or) |,?\s{{1,40}}+"?value"?[:=] ?)){_QUOTED}""",
    ),
    (_PASSWORD_TELLTALES, rf"(?i)(\| ?{_PASSWORD} {{0,40}}+\| ?){_MADE_UP}[^\s|]++"),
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
        rf"(?i)((?:{_PASSWORD}|_pass\b|_pwd?\b)[a-z0-9_-]{{0,40}}+{_EQUALS})"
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
        rf"(?i)((?:{_PASSWORD}(?:{_SAID}| )|{_SHORT_PASSWORD}{_SAID}){_UNLIKE_PROSE}"
        rf"|\bpw {_MADE_UP}){_ASCII_VALUE}",
    ),
    (_PASSWORD_TELLTALES, rf"(?i)({_PASSWORD}(?:{_SAID})(?<! to )){_LAST_WORD}"),
    (
        (*_PASSWORD_TELLTALES, "wrong pass", "wrong pw"),
        rf"(?i)({_IS_WRONG}{_WITHIN_SENTENCE}{_OFFERED})(?:{_QUOTED}|\d{{4,}}+\b|{_LAST_WORD})",
    ),
    (
        (*_PASSWORD_TELLTALES, *_KEY_TELLTALES, "wrong pass", "pw"),
        rf"(?i)((?:{_PASSWORD}|{_KEY}|wrong pass\b|\bpw\b){_WITHIN_SENTENCE}"
        rf"(?:{_OFFERED}|[^\0-\x7f] ?)){_MADE_UP}{_ASCII_VALUE}",
    ),
    (
        (*_PASSWORD_TELLTALES, *_joined(("is ", "as "), ("the token", "the secret", "the api"))),
        rf"(?i)()(?<!\S)(?:{_QUOTED}|{_MADE_UP}\S{{6,128}}+)"
        r"(?=,? (?:as|als|comme|como|(?:is|for|that['’]?s)(?= the| my)) "
        rf"(?:\w{{1,20}} ){{0,3}}(?:{_PASSWORD}|secret|token|api key)(?! (?:field|input|column)))",
    ),
    (("as the passw",), rf"(?i)(\b(?:use|try) )(?!this |that )\w{{4,64}}+(?= as the {_PASSWORD})"),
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
