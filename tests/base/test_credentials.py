import ast
import json
import shlex
from pathlib import Path

import pytest

from knomit_hooks.base.credentials import find_credential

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
machine host login bob password §
requests.get(url, auth=("bob", "§"))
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
<password>§</password>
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


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}", "a signed JWT"),
        ("Authorization: Basic Ym9iOndvbWJhdA==", "an Authorization header"),
        (f"https://{RANDOM}@host/shop.git", "a token in a URL"),
        ("the root pass\u200bword is hunter2", "a password"),
        ("The wifi password is correct-horse-battery-staple.", "a password"),
        (shlex.quote(json.dumps(json.dumps({"password": "wombatkiwi"}))), "a password"),
    ],
)
def test_its_kind_and_line_are_named(content, kind):
    assert find_credential(f"One.\n\n{content}\nFour.") == (kind, 3)


@pytest.mark.parametrize("content", HARMLESS)
def test_talk_of_a_secret_is_no_secret(content):
    assert find_credential(content) is None


def test_nothing_in_the_manual_the_skills_or_the_docstrings_is_taken_for_a_secret():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("template/**/*.md*")]
    texts = {page: page.read_text(encoding="utf-8") for page in pages}
    for module in ROOT.glob("knomit_hooks/base/*.py"):
        nodes = ast.walk(ast.parse(module.read_bytes()))
        described = (n for n in nodes if isinstance(n, ast.Module | ast.ClassDef | ast.FunctionDef))
        texts[module] = "\n".join(filter(None, map(ast.get_docstring, described)))

    assert len(texts) > 40
    assert {path: found for path, text in texts.items() if (found := find_credential(text))} == {}
