import ast
import json
import shlex
from pathlib import Path

import pytest

from knomit_hooks.base.credentials import find_credential
from knomit_hooks.base.secrets import redact

ROOT = Path(__file__).parents[2]
# Put together here, so that no scanner takes this file for a leak.
RANDOM = "Zq8xV3mK7pLw2Rt9" + "Yb4Nc6Hd1Fg5Js0A"
KEYS = [
    RANDOM,
    f"wJq7rXUt/{RANDOM[:7]}/bPx+{RANDOM[9:27]}",
    "9fceb02d0ae598e9" + "5dc970b74767f193",
]
MADE_UP = ["wombat42kiwi", "Tr0ub4dor&3", "hunter2", "S3cr3t-Pa55!", "Winter_2024x9", "p@ssW0rd/x"]


def lines(block):
    return [line.replace("⏎", "\n") for line in block.strip().split("\n")]


# Places where even a plain word is a password.
SURE_PLACES = lines(r"""
mysql://shop:§@db/x
Connect with `postgresql+asyncpg://app:§@db.internal:5432/shop`.
redis://:§@cache:6379/0
jdbc:mysql://db/shop?user=app&password=§
jdbc:oracle:thin:scott/§@db:1521/x
Server=db;User Id=sa;Password=§;
app:§@tcp(db:3306)/shop
the root password is §
The staging database password is `§`.
export DB_PASSWORD=§
PGPASSWORD='§' psql
spring.datasource.password=§
db:⏎  password: §⏎  port: 5432
{"user": "app", "password": "§"}
password = "§"
mysql -u root -p§ shop
mariadb-dump -h db \⏎  -p'§' shop
deploy --password=§
deploy --db-password §
curl -u app:§ https://host
sshpass -p § ssh host
docker login -u app -p §
redis-cli -h cache -a §
CREATE USER app IDENTIFIED BY '§';
ALTER ROLE app WITH PASSWORD '§';
host=db user=app password=§ dbname=shop
The password for root is §.
htpasswd -b users bob §
machine host login bob password §
requests.get(url, auth=("bob", "§"))
The password is §.
My password is §
Staging has a login. The password is `§`.
The Grafana password is § and the user is admin.
The password on the test box is §.
The password (staging) is §, so use that.
The password defaults to §.
The password is § for every test account.
Log in as qa with the password §.
username: deploy, password: §
user admin, password §
We changed the password to § last week.
Use the password "§" for the keystore.
Use "§" as the password.
<password>§</password>
echo 'root:§' | chpasswd
curl -d 'user=bob&passwd=§' https://host
7z a -p§ backup.7z
unzip -P § backup.zip
openssl pkcs12 -passin pass:§
smbclient -U bob%§ //host/share
sqlplus scott/§@db
rabbitmqctl add_user bob §
cqlsh -u bob -p §
influx -password §
{"client_secret": "§"}
""")
LOOSE_PLACES = lines(r"""
Password: § (ask before changing it)
**Password:** §
The password for the staging box is now §, since Monday.
Log in as admin with password §.
We changed the admin password to §
Use § as the password.
credentials: admin / §
| password | § |
Password - §
The password's §.
- name: DB_PASSWORD⏎  value: §
os.getenv("DB_PASSWORD", "§")
das Passwort ist §
パスワードは§です
""")
KEY_PLACES = lines(r"""
AWS_SECRET_ACCESS_KEY=§
aws_secret_access_key = §
aws configure set aws_secret_access_key §
"SecretAccessKey": "§"
AccountName=shop;AccountKey=§;
client_secret: §
The API key is §.
X-Api-Key: §
Authorization: Bearer §
curl -H "Authorization: token §"
https://host/a?access_token=§
SECRET_KEY = '§'
MAILGUN_KEY=§
//host/:_authToken=§
deploy --token §
AWS_SECRET_ACCESS_KEY is set to §
""")
HARMLESS = lines(r"""
Passwords are hashed
The password is stored in Vault.
The password is hashed with argon2id, and the token is a UUIDv4.
the password field is required
The root password is required.
The admin password is rotated monthly; the database password is different.
The db password is elsewhere.
The password is case-sensitive.
The password is `bcrypt`-hashed.
The password is `$DB_PASSWORD`, and the token is `GITHUB_TOKEN`.
The password is 12 characters at least, or 8-64 for guests.
The password is base64-encoded, and the secret is SHA-256 hashed.
The root password is in 1Password.
The token is 256-bit, and the API key is per-tenant.
The secret is `prod/shop/db-password` in Secrets Manager.
mysql://shop:$DB_PASSWORD@db/x
mysql://shop:${DB_PASSWORD}@db/x
mysql://shop:<password>@db/x
mysql://USER:PASSWORD@HOST/x
postgres://user:pass@localhost/db
postgres://postgres:postgres@localhost/db
postgres://app:****@db/shop
postgres://app:{password}@db/shop
postgres://app:%s@db/shop
http://localhost:8080/users/@me
https://host:8443/pkg/react@18.2.0
ssh://git@host:22/team/shop.git
DB_PASSWORD=<your password>
DB_PASSWORD=changeme
DB_PASSWORD=your_password_here
DB_PASSWORD=$(vault kv get -field=password secret/db)
DB_PASSWORD_FILE=/run/secrets/db
DB_PASSWORD= is empty in development
password: ${{ secrets.DB_PASSWORD }}
password: "{{ vault_db_password }}"
password: !secret db_password
password: string
password: SecretStr
password: required
password = request.form["password"]
password = settings.DB_PASSWORD
connect(user=user, password=password)
User(password=hashed_pw2)
{"password": "Password is too short"}
<input type="password" autocomplete="new-password">
token = get_token()
token = self.oauth2_token
const token = await auth.getAccessToken();
max_tokens=100000
token: "IDENTIFIER"
The design token is `color-blue-500`.
secretName: shop-db-credentials-v2
secret: shop-tls-2024
api_key = os.environ["API_KEY"]
AWS_SECRET_ACCESS_KEY=...
AWS_SECRET_ACCESS_KEY is read from the environment
Authorization: Bearer <token>
Authorization: Bearer $TOKEN
Authorization: Basic base64(user:password)
Authorization: Basic authentication is off
A JWT starts with eyJhbGciOi and has three parts.
mysql -u root -p shop
mysql -u root -p"$MYSQL_PWD" shop
docker run mysql -p3306:3306
Pass --password to be asked for it, or --password-stdin.
The --password option is deprecated.
curl -u "$USER:$TOKEN" https://host
The token refresh broke in 9fceb02d0ae598e95dc970b74767f19372d61af8.
Password reset: 9fceb02 fixed it.
src://9fceb02d0ae5/auth/password.py@9fceb02d0ae598e95dc970b74767f19372d61af8:9fceb02d0ae598e95dc970b74767f19372d61af8#L1-L2
kb/gotchas/auth/the-password-is-hashed-ac809d57.md
The idempotency token is 3f2b8c1e-9a4d-4e7b-8c21-5d6e7f8a9b0c.
All tests pass: 120 of them
PWD=/home/app
Admins cannot read a password; they can only trigger a reset.
The password is checked before the OTP, so timing leaks nothing.
The database password is injected at boot by the ECS task definition.
The admin password is temporary and must be changed at first login.
The root password is absent in the image.
The production password is unavailable to developers.
The sudo password is unnecessary.
The db password is identical in staging and dev.
The VPN password is your LDAP one.
The password for staging is in the team's Bitwarden.
The password for the admin is generated.
The password is at most 72 bytes because of bcrypt.
The password is `null` until the invite is accepted.
The password is Argon2id-hashed (m=19456, t=2).
If the password is "" the login is refused.
When the password is "expired", redirect to /reset.
Password: required. Email: optional.
**Password:** never stored
| password | varchar(255) | not null |
| token | uuid | primary key |
password: Optional[str] = None
password?: string;
password: [required, minLength(8)]
password: faker.internet.password()
password := os.Getenv("PW")
user.password = make_password(raw)
password = getpass()
"password": "********"
"password": "[FILTERED]"
"password": {"type": "string"}
password: '%env(DB_PASSWORD)%'
password: ${DB_PASSWORD:-}
DB_PASSWORD=%DB_PASSWORD%
export PGPASSWORD="$(pass show db)"
DB_PASSWORD=xxxxxxxx
SMTP_PASSWORD=TODO
spring.datasource.password=${DB_PW}
Server=db;User Id=sa;Password={0};
postgres://app:[YOUR-PASSWORD]@db.host:5432/postgres
postgres://username:secret@localhost:5432/mydb
mysql://root@localhost:3306/shop
git@github.com:team/shop.git
docker pull reg.io:5000/shop/api@sha256:9fceb02d0ae598e95dc970b74767f19372d61af8
https://cdn.host:443/npm/vue@3.4.21/dist/vue.js
The session token is HMAC-SHA256 over the user id.
The token is valid for 86400s.
The API key is 40 hex characters.
The webhook secret is `whsec_...` from the dashboard.
Tokens start with ghp_ or github_pat_.
access_token = response.json()["access_token"]
token = jwt.encode(payload, key, algorithm="HS256")
nextPageToken: "CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA"
secret = secrets.token_urlsafe(32)
TOKEN_TTL_SECONDS=3600
max_token = 128000
secret: projects/123456/secrets/db/versions/3
The secret is named shop-prod-db-2.
IDEMPOTENCY_KEY=order-123
Authorization: Bearer {access_token}
curl -u user:password https://api
curl -u admin:$PW https://api
mysql -h db -u app -p < dump.sql
mysql -p<password> has no space
redis-cli -a "$REDIS_PASSWORD" ping
CREATE USER app IDENTIFIED BY '<password>';
echo "$PAT" | docker login --password-stdin
Use bcrypt(12) as the password hash.
The password reset_token2 column is unused.
Fixed the password bug#4411 in v2.3.1.
The credentials are user/password pairs from LDAP.
Password resets expire after 30 minutes.
The reset token is single-use and lives for 15min.
The admin password is unchanged.
The database password is managed by Terraform (`random_password.db`).
The staging password is whatever `make secrets` prints.
The root password is disabled; use sudo.
The DB password is per-environment.
The prod password is off-limits.
A password is `Optional[str]` in the model.
The password is `None` for SSO users.
The password is "hashed" only in name.
The password is UTF-8 encoded and NFKC-normalised.
The password is PBKDF2-HMAC-SHA256 with 600000 rounds.
Password: min 12 chars, one digit
Passwords: see docs/security.md#passwords
password_hash = bcrypt.hashpw(password, salt)
PASSWORD_MIN_LENGTH=12
AUTH_PASSWORD_VALIDATORS = [...]
REQUIRE_PASSWORD=true
SKIP_PASSWORD=1
RESET_PASSWORD = "reset_password"
PASSWORD = "password"
FORGOT_PASSWORD = '/auth/forgot-password'
label: { password: 'Passwort' }
errors.password = "tooShort"
password: z.string().min(8),
password: process.env.DB_PASSWORD!,
password: user.passwordHash
password: userPassword
  password: credentials
password: Mapped[str] = mapped_column()
password = models.CharField(max_length=128)
password = var.db_password
password: ENC[AES256_GCM,data:abc]
if password == confirm_password2:
Set `PGPASSWORD=...` before running psql.
Run with DB_PASSWORD=$1 in scripts.
Never log `password=` query parameters.
The URL has the form scheme://user:password@host:port/db.
amqp://guest:guest@rabbit:5672/
https://x-access-token:${GITHUB_TOKEN}@github.com/o/r.git
https://oauth2:TOKEN@gitlab.example.com/a.git
mongodb+srv://<user>:<pass>@cluster0.example.net
postgresql://[user[:password]@][host][:port]
redis://:$REDIS_PASSWORD@redis:6379
f"postgres://{user}:{quote(pw)}@{host}/db"
http://localhost:3000/@vite/client
See https://example.com:8080/a?email=bob@example.com
The access token is 3600 seconds long-lived.
The refresh token is httpOnly+Secure.
The token is `ctx.Value(tokenKey)`.
The CSRF token is `X-CSRF-Token`.
The API key is `STRIPE_SECRET_KEY`, set in Heroku.
The signing key is RSA-4096 and the secret is 32-byte.
The secret is arn:aws:secretsmanager:eu-west-1:123456789012:secret:shop-AbCdEf
token: tokens[i+1]
eos_token = "<|endoftext|>"
pad_token: "[PAD]"
SECRET_KEY = env("SECRET_KEY")
PARTITION_KEY = "tenant_id"
STORAGE_KEY = 'shop.cart.v2'
secretKeyRef:⏎  name: db⏎  key: password
api_key: YOUR_API_KEY
api_key="sk-..."
AWS_ACCESS_KEY_ID=AKIAIOSFODNN7EXAMPLE
Use a bearer token, not Basic auth.
Authorization: Bearer eyJ...
Authorization: handled by middleware/authz2.go
The mysql client reads -p without a space.
mysqldump -p prompts for it
Run mysql with -protocol=tcp
docker run -p 5432:5432 -e POSTGRES_PASSWORD=postgres postgres
Use --password-file /etc/shop/pw
The --password argument leaks through ps.
The --password switch is unsafe.
The login is OAuth2/OIDC.
Login with Google/GitHub2FA is planned
The password v2.1 policy applies from 2024-06-01.
The password changed in PR#1234.
The password was reset to a random value on 2024-03-01.
Token rotation was fixed in commit a16b810.
First pass: 1200ms. Second pass: 300ms.
The lint pass is O(n^2).
Das Passwort ist erforderlich.
La contraseña es obligatoria.
パスワードはbcryptでハッシュ化する
密码是SHA256加密的
The password is never logged, and the secret is write-only.
The wifi password is upstairs.
The admin password is yours.
secret_key_base: <%= ENV["SECRET_KEY_BASE"] %>
The private key is ~/.ssh/id_ed25519.
The token is RFC7519-compliant.
The password is 72-byte limited under bcrypt.
The token is 32-byte-random, stored as SHA-256.
The secret is k8s-managed; do not edit it by hand.
Forgot password: /account/reset?step=2
The password is zxcvbn>=3 or it is refused.
The response to a wrong password is HTTP401, never 404.
Send the password to auth-svc2 over mTLS only.
The password is cp1252 in the legacy export.
The encryption key is XChaCha20-Poly1305.
The test for an empty password is test_login_401.
The CVE for the default password is CVE-2023-27524.
The owner of the root password is @platform-oncall.
The channel for the lost password is #it-help.
sqlplus user/password@db
unzip -P "$ZIP_PASSWORD" backup.zip
With zip -P anyone can read it in ps.
openssl pkcs12 -passin pass:$PW
Pass them with the --username and --password options
"password": "string?",
http://Benutzer:Passwort@Server:Port/
Passwords are hashed with argon2id before they reach the database.
The password is never logged.
The password is optional for SSO users.
The password is base64-encoded, not encrypted.
The password is bcrypt-hashed with cost 12.
The default password is empty.
The password is whatever the operator typed at install time.
The password was leaked in 2021, so we rotated it.
The password is truncated at 72 bytes by bcrypt.
The password is per-tenant.
The password is unrecoverable.
The password is immutable.
The user's password is unchanged.
The password is weak, so the form rejects it.
Password: required, at least 12 characters.
password: Optional[str] = None
password = getpass.getpass()
Use password_hash() and password_verify() in PHP.
Use the password manager for shared accounts.
Sign in with password authentication disabled.
Change the password to something longer.
Set the password to blank to keep the current one.
Never pass the password to subprocess as an argument.
The password for the replica is the same as the primary's.
The password policy is NIST-800-63B.
The password column is VARCHAR(255).
The token is RS256-signed.
The passphrase is optional.
The password is `DB_PASSWORD` in the environment.
The error "password is incorrect" must not reveal whether the user exists.
The login takes user:password pairs from htpasswd.
The login is email/password.
mysql -u root -p prompts for the password.
The password, once hashed, is thrown away.
New password: must differ from the last five.
Token: a bearer string from /oauth/token.
The master password is zeroized after use.
The password is cleartext on the wire without TLS.
The password is ASCII.
The password is lowercase.
The password is valid.
A password is data.
The secret is consistency.
The password prompt is skipped in CI.
With password login off, only SSH keys work.
Enter the password twice.
It uses bcrypt as the password hasher.
Use your PAT as the password for git over HTTPS.
The password defaults to the username.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.Argon2PasswordHasher"]
passwordSecretRef: db-credentials
The password is auto-generated.
The password is unknown.
The password is trivial.
The password is guessable.
The password is temporary.
The admin password is unique per install.
The password is hashed; the token is opaque.
The password is peppered.
The password is private.
The password is worthless.
The password is stripped.
The password is hexadecimal.
The password is bytes.
The password is Argon2.
The password is Bcrypt.
The password is Kerberos-backed.
The password is crucial.
The password is fallback.
The password is secure.
The password is ancient.
The password is expired.
The password is unsalted.
The password is global.
The password is constant.
The password is distinct for every tenant.
The password is enough.
The password is Required.
The password is `undefined`.
The password is `password`.
The password is `hashedPassword`.
The password is `credentials`.
The password is **never** logged.
The password is **optional**.
The password's hash is stored.
The password's sha256 is sent to HIBP as a prefix.
The password's UTF-8 bytes are hashed.
Password - 12+ characters
Password - bcrypt(12)
The weak point of the password is length.
The main risk for the password is phishing.
The source of the password is Vault.
The home of the password is Secrets Manager.
The hash for the password is scrypt.
The field for the password is `passwd`.
The alternative to the password is WebAuthn.
The user who forgot the password is blocked.
The library hashing the password is passlib.
The step after password is captcha.
The password in the fixture is plaintext.
The password on disk is ciphertext.
The password for imports is bogus.
The password in the request is bytearray.
The password is machine-generated.
The password is end-to-end encrypted.
The password is twelve-plus-characters.
We reset the password to unblock him.
We set the password to nothing.
We reset the password to default.
Log in as admin with the password above.
Log in as root with the password provided.
Sign in as a user with password auth.
username: text, password: secret
Use the password "reset" flow.
Use `getpass` as the password prompt.
Use "x-oauth-basic" as the password.
"Secret" is the password.
The PIN is 10000 times weaker.
The passphrase is diceware.
The password is bootstrap.
The password is leftover.
The password is history.
The password is nowhere.
The password is blank.
The password is read-once.
The password is sketchy.
The password is central.
""")


@pytest.mark.parametrize(
    ("place", "values"),
    [
        *((place, [*MADE_UP, RANDOM, "wombatkiwi"]) for place in SURE_PLACES),
        *((place, [*MADE_UP, RANDOM]) for place in LOOSE_PLACES),
        *((place, KEYS) for place in KEY_PLACES),
    ],
)
def test_a_secret_is_found(place, values):
    assert [value for value in values if not find_credential(place.replace("§", value))] == []


@pytest.mark.parametrize("place", [*SURE_PLACES, *LOOSE_PLACES, *KEY_PLACES])
def test_what_would_be_refused_is_redacted_too(place):
    assert "kiwi" not in redact(place.replace("§", "wombat42kiwi7"))


@pytest.mark.parametrize("place", SURE_PLACES)
def test_a_plain_word_that_would_be_refused_is_redacted_too(place):
    assert "kiwi" not in redact(place.replace("§", "wombatkiwi"))


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("The PIN is 493817.", "a PIN"),
        (f"vault login hvs.CA{RANDOM}", "an access token"),
        (f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}", "a signed JWT"),
        ("Authorization: Basic Ym9iOndvbWJhdA==", "an Authorization header"),
        (f"https://{RANDOM}@host/shop.git", "a token in a URL"),
        ("https://bob:1234/kiwi@host/x", "a password in a URL"),
        ("I reset the password to Autumn2031! for the demo user.", "a password"),
        ("Test account: qa@shop.io / password Tul1p$2023", "a password"),
        ("The root password is 123456-abc.", "a password"),
        ("JWT_SECRET=wombatkiwiwombat", "a secret key"),
        ("the root pass\u200bword is hunter2", "a password"),
        ("The wifi password is correct-horse-battery-staple.", "a password"),
        (shlex.quote(json.dumps(json.dumps({"password": "wombatkiwi"}))), "a password"),
    ],
)
def test_its_kind_and_line_are_named(content, kind):
    assert find_credential(f"One.\n\n{content}\nFour.") == (kind, 3)


@pytest.mark.parametrize(
    "place",
    lines("""
The root password is:⏎⏎```⏎§⏎```
| User | Password |⏎|---|---|⏎| admin | § |
| Host | User | Password | Note |⏎|:--|---|---|---|⏎| db1 | admin | `§` | old |
"""),
)
def test_a_password_below_its_label_is_found(place):
    assert [value for value in MADE_UP if not find_credential(place.replace("§", value))] == []
    assert not any(find_credential(place.replace("§", one)) for one in ("$DB_PW", "argon2id"))


@pytest.mark.parametrize("content", HARMLESS)
def test_talk_of_a_secret_is_no_secret(content):
    assert find_credential(content) is None


def test_nothing_in_the_manual_the_skills_or_the_docstrings_is_taken_for_a_secret():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("template/**/*.md*")]
    texts = {page: page.read_text(encoding="utf-8") for page in pages}
    for module in ROOT.glob("knomit_hooks/base/*.py"):
        nodes = ast.walk(ast.parse(module.read_bytes()))
        described = (n for n in nodes if isinstance(n, ast.Module | ast.ClassDef | ast.FunctionDef))
        texts[module] = "\n".join(filter(None, map(ast.get_docstring, described)))

    assert len(texts) > 40
    assert {path: found for path, text in texts.items() if (found := find_credential(text))} == {}
