import json

import pytest

from knomit_hooks.base.secrets import TOKEN_FORMS, redact
from knomit_hooks.lessons.signals.detectors import Detectors
from knomit_hooks.lessons.signals.intents import Intents
from knomit_hooks.project.settings import Settings
from tests.support.transcripts import Conversation, proposals, queue

# Put together here, so that no scanner takes this file for a leak.
BODY = "Zq8xV3mK7pLw2Rt9Yb4Nc6Hd1Fg5Js0A"
SECRETS = {
    "GitHub": ("ghp_{}", BODY),
    "Anthropic": ("sk-ant-api03-{}", BODY),
    "AWS": ("AKIA{}", "ZQ8XV3MK7PLW2RT9"),
    "JWT": ("eyJhbGciOiJIUzI1.{}.c2ln", BODY),
    "URL": ("postgres://app:{}@db/shop", "wombat/x@kiwi"),
    "header": ("Authorization: Basic {}", "d29tYmF0"),
    "curl": ("curl -u app:{} host", "wombatkiwi"),
    "assignment": ("DB_PASSWORD={}", "wombatkiwi"),
    "JSON": ('"api_key": "{}"', "wombat kiwi"),
    "prose": ("the password is {}", "wombat42"),
    "Portuguese": ("a senha é {}", "wombat42"),
    "unlabelled": ("{}", BODY),
    "private key": ("-----BEGIN RSA PRIVATE" + " KEY-----\n{}", "wombat\nkiwiwombat"),
}


def fragments_of(secret):
    return {secret[start : start + 5] for start in range(len(secret) - 4)}


def leak_everywhere(talk, kind):
    form, secret = SECRETS[kind]
    leak = form.format(secret)
    talk.agent(f"The root cause is the old value, {leak}")
    talk.edit("a.env", leak).correct(f"no, take {leak}").repeat(3, "grep", leak)
    talk.correct(f"From now on take {leak}").call("Bash", command=f"echo {leak}")
    talk.agent(leak).enqueue(f"no, {leak}").user(f"here it is, {leak}")
    return fragments_of(secret)


@pytest.mark.parametrize("kind", SECRETS)
def test_no_fragment_is_in_a_finding_an_intent_or_the_saved_state(box, kind):
    talk, detectors, intents = Conversation(box), Detectors("s1", Settings({}), None), Intents()
    fragments, states = leak_everywhere(talk, kind), []

    for event in talk.events():
        intents.observe(event, detectors.observe(event))
        states.append(detectors.saved())

    everything = repr([states, *map(vars, detectors.finish() + intents.found())])
    assert "[redacted]" in everything
    assert [part for part in fragments if part in everything] == []


@pytest.mark.parametrize("kind", ["prose", "private key"])
def test_no_fragment_reaches_a_file_or_an_output(box, kind):
    talk = Conversation(box)
    fragments = leak_everywhere(talk, kind)

    runs = [talk.stop(), box.hook("pre-compact", talk.payload()), box.cli("scan", talk.path)]
    printed = [run.stdout + run.stderr for run in runs]
    for item in queue(box):
        printed += [proposals(box, action, item["id"]) for action in ("show", "discard")]

    paths = [*box.state.rglob("*"), *(box.project / ".octopus").rglob("*")]
    everything = "\n".join([*printed, *(path.read_text() for path in paths if path.is_file())])
    assert "[redacted]" in printed[-2]
    assert [part for part in fragments if part in everything] == []


@pytest.mark.parametrize("kind", ["GitHub", "URL", "unlabelled", "private key"])
@pytest.mark.parametrize("clip", [200, 400, 600, 16_000])
def test_a_secret_across_a_clip_leaves_no_fragment(box, kind, clip):
    form, secret = SECRETS[kind]
    for start in range(clip - 70, clip, 7):
        words = f"no, {'x ' * (start // 2)}{form.format(secret)} and so on"
        talk = Conversation(box).agent(words).bash(words).user(words)

        (finding,) = talk.findings()

        kept = finding.text + finding.said + finding.did
        assert [part for part in fragments_of(secret) if part in kept] == []


@pytest.mark.parametrize(
    "form",
    [
        'password: str = "{}"',
        'const apiKey: string = "{}"',
        'os.environ["DB_PASSWORD"] = "{}"',
        'os.getenv("DB_PASSWORD", "{}")',
        'user.setPassword("{}")',
        "- name: DB_PASSWORD\n  value: {}",
        "Server=db;Uid=sa;Pwd={};",
        "<password>{}</password>",
        "CREATE USER app IDENTIFIED BY '{}'",
        "docker login -u app -p {}",
        "curl -uapp:{} host",
        "app:{}@tcp(db:3306)/shop",
        "https://maps.example.com/api?key={}",
        "ENV API_TOKEN {}",
        "JWT_SECRET={}",
        "the password is actually {}",
        "the password for the staging db user is now {}",
    ],
)
def test_the_forms_that_code_and_people_use(form):
    redacted = redact(form.format("wombat42kiwi7"))

    assert "[redacted]" in redacted
    assert "wombat" not in redacted


def test_paths_that_differ_only_in_what_was_redacted_stay_apart(box):
    for session, name in (("a", BODY), ("b", BODY[::-1])):
        Conversation(box, session).repeat(3, "read", f"{name}.py").stop()

    assert [item["sessions"] for item in queue(box)] == [1, 1]


@pytest.mark.parametrize(
    "harmless",
    [
        "the password is wrong",
        "the token is expired, so refresh the key",
        "max_tokens=100000",
        "all tests pass: 120 of them",
        "second pass: resolve the names",
        "bypass: cache, compass = north, pass: true",
        "don't store the password, use bcrypt",
        "hash the password with argon2id or sha256",
        "the password is hashed",
        "the password is too short",
        "wrong password, try again",
        "wrong password, use the one in .env",
        "the token is read in src/auth2/token.py",
        "token: string",
        "login(user, password)",
        "auth: http://localhost:8080",
        "npm_config_registry and hf_hub_download for task-scheduler",
        "password: string",
        "cache_key = build_cache_key(user)",
        'cache_key = "users:list"',
        'api_key = os.environ["API_KEY"]',
        'password = request.form["password"]',
        "le mot de passe est obligatoire",
        "echo $TOKEN | gh auth login --with-token",
        "| password | string |",
        "alembic/versions/3f2a9c1b7e4d_add_authentication.py",
        "src/auth/OAuth2CallbackV2Handler.py",
        "Uint8ArrayToBase64URL",
        "see http://localhost:8080/users/@me",
        "src/checkout/AbstractOrderTotalsCalculatorFactory.java",
        "test_rounding_is_applied_once_after_summing",
        "id 3f2b8c1e-9a4d-4e7b-8c21-5d6e7f8a9b0c",
    ],
)
def test_ordinary_text_is_left_alone(harmless):
    assert redact(harmless) == harmless


@pytest.mark.parametrize("secret", ["wombat42kiwi", "wombatkiwi", "Wombat!kiwi"])
@pytest.mark.parametrize(
    "form",
    [
        "no, user: bob, pass: {}",
        "{{ user: 'bob', pass: '{}' }}",
        'const dbPass = "{}"',
        "pw={}",
        "pwd: {}",
        "wrong password, use {}",
        "wrong password. Try {} instead",
        "the db password changed, it's {} now",
        "no, the password is {}",
        "use '{}' as the admin password",
        "requests.get(url, auth=('bob', '{}'))",
        'auth=(user, "{}")',
        'HTTPBasicAuth("bob", "{}")',
        'smtp.login(\n    "bob",\n    "{}",\n)',
        'DriverManager.getConnection(url, "bob", "{}")',
        "auth: 'bob:{}'",
        "credentials: bob / {}",
        'if password == "{}":',
        "page.fill('#password', '{}')",
        "page.getByLabel('Password').fill('{}')",
        'bcrypt.hashpw(b"{}", salt)',
        "client_secret: {}",
        "api key: {}",
        "deploy --db-pass {}",
        "machine example.com login bob password {}",
        "ConvertTo-SecureString '{}' -AsPlainText",
        "Passwort: {}",
        "le mot de passe est {}",
        "la contraseña es {}",
        "密码：{}",
        "пароль: {}",
        "mauvais mot de passe, essaie avec {}",
        "das Passwort für die DB ist {}",
        "Zugangsdaten: admin / {}",
        "wrong pass, it's {}",
        "the password isn't that, it's {}",
        "password -> {}",
        'jwt.sign(payload, "{}")',
        'process.env.JWT_SECRET || "{}"',
        '<property name="password" value="{}"/>',
        '{{"name": "DB_PASSWORD", "value": "{}"}}',
        'encryptionKey = "{}"',
        'client.setApiKey("{}")',
        "echo {} | docker login --password-stdin",
        "gh secret set DEPLOY --body {}",
        "keytool -storepass {}",
        "sqlcmd -U sa -P {}",
        "pass\u200bword: {}",
    ],
)
def test_any_value_that_its_surroundings_call_a_secret(form, secret):
    redacted = redact(form.format(secret))

    assert "[redacted]" in redacted
    assert "kiwi" not in redacted


@pytest.mark.parametrize(
    "form",
    [
        "that token has expired, try {}",
        "wrong key, use {}",
        "nein, das PW ist {}",
        "| password | {} |",
        "{} is the new password",
        "log in as bob with {}",
        "the login is bob, pass {}",
        "use {} as password",
        "all of them pass: {}",
        "パスワードは{}です",
        "パスワードが違う、{}を使って",
        "密碼是{}",
        "비밀번호는 {} 입니다",
    ],
)
def test_a_made_up_word_near_the_name_of_a_secret(form):
    assert redact(form.format("wombat42kiwi")) == form.format("[redacted]")


COMMIT = "9fceb02d0ae598e95dc970b74767f19372d61af8"


@pytest.mark.parametrize(
    "form",
    [
        "no, go back to {id}",
        "{id}..{id}",
        "commit {id:.24} broke the password check",
        "the token refresh broke in {id}",
        "image@sha256:{id}{id:.24}",
        "https://example.com/shop/commit/{id}#diff-{id}{id:.24}",
        "https://example.com/notes/Cart-totals-{id:.32}?v={id:.32}",
        "src://{id:.12}/cart.py@{id}:{id}#L1-L2",
        "/var/cache/{id:.32}/data",
        r"C:\cache\{id:.32}\data",
        "dist/main.{id:.20}.js",
        "{id:.32}_add_totals.py",
    ],
)
def test_a_commit_id_and_a_hexadecimal_part_of_a_url_or_path_stay(form):
    assert redact(form.format(id=COMMIT)) == form.format(id=COMMIT)


@pytest.mark.parametrize(
    "form",
    [
        "token: {id}",
        "the API key is {id}",
        "wrong token, use {id}",
        "https://example.com/a?access_token={id}",
        "https://bob:{id}@example.com",
        "here it is: {id:.32}",
    ],
)
def test_a_hexadecimal_secret_still_goes(form):
    assert COMMIT[:8] not in redact(form.format(id=COMMIT))


@pytest.mark.parametrize("prefix", [p for _, prefixes, _ in TOKEN_FORMS for p in prefixes])
def test_a_vendors_token_goes_even_if_it_is_not_random(prefix):
    tail = {"SG.": "A" * 22 + ".A", "xox": "b-" + "1" * 12}.get(
        prefix, "1" + "A" * (15 if prefix.endswith("IA") else 35)
    )

    assert redact(f"see {prefix}{tail}.") == "see [redacted]."


@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("secret", ["wombatkiwi", "wombat kiwi", "kiwi42"])
@pytest.mark.parametrize("name", ["secret", "password", "api_key", "token", "pass", "pwd"])
def test_json_that_is_escaped_for_a_shell(name, secret, depth):
    command = json.dumps({name: secret, "user": "bob"})
    for _ in range(depth):
        command = f"sh -c {json.dumps(command)}"

    assert "kiwi" not in redact(command)
    assert "bob" in redact(command)


@pytest.mark.parametrize(
    "secret", ["wombat/kiwi", "12/kiwi", "4521/kiwi", "kiwi@a/kiwi", "/kiwi#?"]
)
@pytest.mark.parametrize("form", ["mysql://app:{}@db/x", r"https:\/\/app:{}@10.0.0.1\/x"])
def test_a_password_in_a_url_may_hold_any_sign(form, secret):
    assert redact(form.format(secret)) == form.format("[redacted]")


@pytest.mark.parametrize(
    "form",
    [
        "mariadb -p{} shop",
        "mariadb-dump shop \\\n  -p{}",
        "mycli -h db -p'{} kiwi'",
        "MySQL.exe -p{}",
        "dbshell -uroot -h db -p{}",
        "$CLIENT -p{} -u root",
    ],
)
def test_a_password_joined_to_its_flag(form):
    assert "kiwi" not in redact(form.format("wombatkiwi"))


@pytest.mark.parametrize(
    "form", ["/private/var/folders/ab/{}/T/shop/out.txt", "/tmp/{}/Makefile", "build/{}/cart.py"]
)
def test_a_random_folder_leaves_the_rest_of_its_path(form):
    assert redact(form.format(BODY)) == form.format("[redacted]")


def test_base64_with_slashes_is_no_path():
    assert redact(f"{BODY[:13]}/{BODY[13:20]}/{BODY[20:]}") == "[redacted]"


def test_a_secret_whose_label_is_in_the_agents_question(box):
    talk = Conversation(box).begin().agent("Is the password in .env?").user("no, wombat42kiwi")
    talk.stop()

    shown = proposals(box, "list") + proposals(box, "digest")

    assert shown.count("no, [redacted]") == 2
    assert "kiwi" not in shown


@pytest.mark.parametrize(
    "word",
    [
        "Xk9$mQ2p",
        "Tr0ub4dor&3",
        "p@ssw0rd99",
        "Winter2024!",
        "Welcome@123",
        "7hG4kP9xW2qL",
        "q7w9e2r4t6y8",
    ],
)
@pytest.mark.parametrize("form", ["no, use {} instead", "it is `{}`.", "{}", "try root:{}"])
def test_a_short_password_goes_without_a_label(form, word):
    assert redact(form.format(word)) == form.format("[redacted]")


@pytest.mark.parametrize(
    "words",
    [
        "base64Encode Uint8ClampedArray OAuth2Client ChaCha20Poly1305 getV2ApiV3 mp3ToM4a i18next",
        "1h30m15s 1920x1080x24 3f2a9c1e 0xDEADbeef 20240102T101112Z web-7d9f8b6c5-x2v4k",
        "checkout@v4 node@20 Issue#123 bob2@example.com maxCount%10 flags&0xff Python3!",
    ],
)
def test_names_and_numbers_are_no_short_passwords(words):
    assert redact(words) == words


@pytest.mark.parametrize(
    "form",
    [
        "&quot;password&quot;:&quot;{}&quot;",
        "%7B%22secret%22%3A%22{}%22%7D",
        r"\u0022token\u0022:\u0022{}\u0022",
        "kubectl create secret generic shop --from-literal=db={}",
        'curl --data-urlencode "client_secret={}"',
    ],
)
def test_a_plain_word_that_is_encoded_or_given_to_a_secret(form):
    assert redact(form.format("wombatkiwi")) == form.format("[redacted]")
