import base64
import random
import re

import pytest

from memloft.notes.chunk import chunk_markdown
from memloft.text.guard.guard import clean_for_model, for_model
from memloft.text.secrets.masking import mask_known, mask_secrets, secrets_in

V = "Zq8vT3mKp9Xw"


def each(table):
    return pytest.mark.parametrize("case", [line.replace("⏎", "\n") for line in table.strip().splitlines()])


@pytest.mark.parametrize("value", [V, "hunter22", "Tr0ub4dor-xyz", "Summer2024!"])
@each("""
DB_PASSWORD_PROD=§
PGPASSWORD=§ psql
adminPassword2: §
user: admin, pass: §
Staging Redis: host redis.stg.example, password: §
- name: DB_PASSWORD⏎  value: §
[{"name": "DB_PASSWORD", "value": "§"}]
<add key="DbPassword" value="§" />
<key>Password</key>⏎<string>§</string>
<password>§</password>
password: str = "§"
password: Optional[str] = '§'
var password string = "§"
define('DB_PASSWORD', '§');
os.getenv("DB_PASSWORD", "§")
config.setPassword("§")
${DB_PASSWORD:-§}
password:: §
CREATE USER a IDENTIFIED BY '§';
create user a with password '§';
INSERT INTO users (name, password) VALUES ('ann', '§');
mongosh -u admin -p §
influx -p § -u admin
unzip -P § a.zip
| Service | User | Password |⏎|---|---|---|⏎| Redis | admin | § |
Service | Password⏎--- | ---⏎Redis | `§`
| password | § |
| 服务 | 密碼 | 备注 |⏎|-|-|-|⏎| 邮箱 | § | 每年更换 |
user,password⏎ann,§
## Password⏎⏎§
# Passwords⏎## Home⏎- Router: §
账号密码是 admin / §
用户名和密码分别是 admin 和 §
账号：admin / §
username/password: admin/§
Log in with admin / §.
credentials: admin:§
The password I use for the NAS is §
wifi password - §
The password is **§**
门禁密码 §
密码我改成§了
密码如下：⏎§
Password⏎§
- value: §⏎  name: DB_PASSWORD
""")
def test_a_password_is_masked_in_each_layout(case, value):
    assert mask_secrets(case.replace("§", value)) == case.replace("§", "[redacted]")
    assert secrets_in(case.replace("§", value)) == {value}


@each("""
门禁密码 «8842»
PIN码«8842»
门禁密码 «8842#»
root / «Zq8vT3mKp9Xw»
app:«Zq8vT3mKp9Xw»@tcp(db:3306)/shop
echo «Zq8vT3mKp9Xw» | docker login --password-stdin
password=«Zq8v(T3mKp9Xw»
The gate code is «8842»
STRIPE_KEY=«Zq8vT3mKp9Xw»
token: «Zq8vT3mKp9Xw»
pass: «Zq8vT3mKp9Xw»
JWT_SECRET=«supersecret»
GITHUB_TOKEN=«abcdef»
We rotated the password, and the new one is «Zq8vT3mKp9Xw».
密码还是默认的 «Zq8vT3mKp9Xw»
密码：«芝麻开门»
password=«hunter22»; then run login -p«hunter22» or type «hunter22», not hunter223
POSTGRES_PASSWORD=«postgres» starts postgres
PIN «2031», set on 2031-01-02
""")
def test_a_marked_value_and_nothing_else_is_masked(case):
    assert mask_secrets(re.sub("[«»]", "", case)) == re.sub("«.*?»", "[redacted]", case)


@each("""
缓存key是user:1001:profile
The design token is blue-500
SORT_KEY=created_at_v2
USE_AUTH=keycloak
忘记密码：联系管理员
修改密码：进入个人中心
密码：问运维同事
密钥长度是 4096
密码 1000 次输错后锁定
S3_KEY=uploads/2024/a1
PASSWORD_HASHER=pbkdf2_sha256
TOKEN_URL=https://a.example/oauth2/token
ACCESS_TOKEN_EXPIRE_MINUTES=30
connect(user=user, password=password)
login(password=new_password)
password = getpass()
password = await ask("Password: ")
api_key = settings.API_KEY
password: z.string().min(8)
secret = load_value
<li key={item.id2}>
{"password": "Password"}
Password: minimum 8 characters
The password form broke in 3f786850e3
second pass: rename2
keyboard: Keychron2
Password -> Settings -> Security
The password policy uses PBKDF2WithHmacSHA256
The private key is id_ed25519
CREATE TABLE u (password VARCHAR(255) NOT NULL)
placeholder="Enter password" id="pw-field1"
"passwordPrompt": "Enter your password", "newPassword": "New password"
author: ann1990
sudo -u ann mkdir -p build22
ssh -p 2222 -u root
| User | Password | Notes |⏎|---|---|---|⏎| ann | in the vault | server01 |
| Name | Type |⏎|-|-|⏎| password | string |
## Password rules⏎⏎argon2id⏎- Since: release22
## Password⏎⏎Ask the office.
account: ann, region: eu-west-1
user: ann, host: db01prod
https://githubusercontent.com/u/1203949?v=4&s=60 and /Users/ann/git/task#011
""")
def test_identifiers_references_and_advice_stay(case):
    assert mask_secrets(case) == case


@pytest.mark.parametrize(
    "secret",
    [V, "P@ss.w0rd!", "8842", "correct horse battery staple", "芝麻开门", "我愛台灣123", "a-b_" * 12 + "c"],
)
@each("""
§
Done, I used §.
Try `§` or "§" (§)
已经用§登录了
redis://ann:§@db:6379/0?x=1
mysql -uroot -p§ shop
""")
def test_a_known_secret_is_masked_without_its_label(case, secret):
    if "-p§" in case and not (secret.isascii() and " " not in secret):
        case = case.replace("-p§", "-p'§'")
    assert mask_known(case.replace("§", secret), {secret}.__contains__) == case.replace("§", "[redacted]")


@pytest.mark.parametrize("unit", ["a-", "密", "ab ", "'", "“a", "密a1"])
def test_the_stretches_to_check_grow_only_with_the_length(unit):
    asked = []
    mask_known(unit * 2000, asked.append)
    assert len(asked) <= 20 * len(unit) * 2000


def sent(note):
    chunks = chunk_markdown(note)
    assert len(chunks) > 1
    return "\n".join(for_model(chunk.text, chunk.heading).text for chunk in chunks)


def test_a_row_that_was_cut_from_its_header_is_masked():
    rows = "".join(f"| host{n} | admin | orchid{n}x |\n" for n in range(60))
    shown = sent(f"# 服务器\n\n| Host | User | 密码 |\n|---|---|---|\n{rows}")
    assert "orchid" not in shown
    assert "| host59 | admin | [redacted] |" in shown


def test_a_value_that_was_cut_from_its_heading_is_masked():
    assert sent("# Wi-Fi\n## Name\nattic5g\n## Password\nswordfish\n") == "attic5g\n[redacted]"


@pytest.mark.parametrize("size", range(1100, 1700, 37))
@pytest.mark.parametrize(("around", "joint"), [("```\n{}\n```", "\n"), ("{}", "\n"), ('"key": "{}"', "\\n")])
def test_no_piece_of_a_private_key_is_sent(size, around, joint):
    lines = re.findall(".{1,64}", base64.b64encode(random.Random(size).randbytes(size)).decode())
    edge = "-----{} PRIVATE " + "KEY-----"
    shown = sent(around.format(joint.join([edge.format("BEGIN"), *lines, edge.format("END")])))
    assert not [line for line in lines if len(line) > 16 and (line[:16] in shown or line[-16:] in shown)]


@each(r"""
/home/ann/notes/密码 20240101 整理.md
/home/ann/notes/Password hunter22/token 9fA3kD82LmZq0XcV.md
C:\notes\密码：工作账号.md
work/密码2024整理.md
/notes/{{date}}.md
""")
def test_a_path_survives(case):
    assert clean_for_model(case) == case


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("password: Summer.Breeze", "password: §"),
        ("密码是 Summer.Breeze", "密码是 §"),
        ("password: P@ss word!9", "password: §"),
        ("密码：P@ss word!9，别外传", "密码：§，别外传"),
        ("password: hunter22 works on db01", "password: § works on db01"),
        (
            f"the old password was hunter22x and the new one is {V}",
            "the old password was § and the new one is §",
        ),
        (f"旧密码是 hunter22x，新的是 {V}", "旧密码是 §，新的是 §"),
        ("password: Config.Password", "password: Config.Password"),
        ("password: Types.String", "password: Types.String"),
        ("Password rules\n\nISO27001", "Password rules\n\nISO27001"),
    ],
)
def test_a_password_with_a_dot_a_space_or_no_label_of_its_own(text, masked):
    assert mask_secrets(text) == masked.replace("§", "[redacted]")
