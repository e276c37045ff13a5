import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memloft.text.secrets.masking import mask_secrets

# Put together here, so that secret scanners find nothing in this file.
RANDOM = "q7Zr2LmX9vKd4TbW8nYc3HsJ6pFg5AeU1oRi"
PEM = "-----{} RSA PRIVATE " + "KEY-----"
SHAPED = [
    "sk-" + RANDOM,
    "sk-" + "0123456789abcdef" * 2,
    "sk-ant-" + f"api03-{RANDOM}-x_y",
    "ghp_" + RANDOM,
    "github_pat_" + f"11_{RANDOM}",
    "glpat-" + RANDOM,
    "AKIA" + RANDOM[:16].upper(),
    "AIza" + RANDOM,
    "xoxb-" + f"1234-{RANDOM}",
    "eyJ" + f"hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}",
    f"{PEM.format('BEGIN')}\n{RANDOM}\n{RANDOM}==\n{PEM.format('END')}",
    f"{PEM.format('BEGIN')}\\n{RANDOM}\\n{PEM.format('END')}",
]
STATED = [
    "my password is {}",
    "The wifi password is {}, by the way.",
    "The password for the staging database is {}.",
    "I changed my password to {}",
    "Password: {}",
    "**Password:** {}",
    "DB_PASSWORD={} ./run",
    '{{"password": "{}", "user": "ann"}}',
    "login --password {} --verbose",
    "mysql -u root -p{} shop",
    "postgres://ann:{}@db.example.com:5432/shop",
    "redis://:{}@localhost",
    "curl -u ann:{} https://example.com",
    "密码是{}",
    "我的密碼是{}，別告訴別人",
    "数据库密码：{}。",
    "密码改成了{}",
    "密码为“{}”",
    "账号 admin 密码 {}",
    "口令{}请保密",
    "ＷｉＦｉ 密碼＝{}",
]
KEYED = [
    "api_key={}",
    "Authorization: Bearer {}",
    "my API key is {}",
    "令牌是{}",
    "金鑰：{}",
    "https://a.example/?token={}&b=1",
]


@pytest.mark.parametrize("secret", SHAPED)
@pytest.mark.parametrize("around", ["{}", "use {} here", "就用{}吧", '"{}",'])
def test_a_secret_known_by_its_shape_is_masked_whole(secret, around):
    assert mask_secrets(around.format(secret)) == around.format("[redacted]")


@pytest.mark.parametrize("password", ["hunter2", "Tr0ub4dor&3", "P@ssw0rd!", "19880412"])
@pytest.mark.parametrize("around", STATED)
def test_a_stated_password_is_masked_and_its_sentence_stays(password, around):
    assert mask_secrets(around.format(password)) == around.format("[redacted]")


@pytest.mark.parametrize("key", [RANDOM, "3f786850e387550fdab836ed7e6dc881de23001b"])
@pytest.mark.parametrize("around", KEYED)
def test_a_labelled_key_is_masked_even_if_it_looks_like_a_hash(key, around):
    assert mask_secrets(around.format(key)) == around.format("[redacted]")


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("the password is {}", "swordfish"),
        ("my passphrase is {}", "correct horse battery staple"),
        ('password = "{}"', "two words"),
        ("my PIN is {}", "4821"),
        ("密码是“{}”", "芝麻开门"),
        ("密码是{}，别外传", "芝麻开门"),
        ("wifi密碼是{}", "我愛台灣123"),
        ("密码是{}", "ａｂｃ１２３"),
        ("密码是{}", "abc123！＠＃x"),
        ("{} is my password", "hunter2"),
        ("{}是我的密码", "abc123"),
        ("账号密码是admin/{}", "abc123"),
        ("my password is\n{}", "hunter2"),
        ("my password is\n> {}", "hunter2"),
        ("The password is:\n```\n{}\n```", "hunter2"),
        ("数据库密码：\n\n```text\n{}\n```\n", "hunter2"),
        ("Your API key:\n~~~\n{}\n~~~", RANDOM),
        ("postgres://ann:{}@db", "//hunter2"),
        ("{}\nIs it valid?", f"{PEM.format('BEGIN')}\n{RANDOM}"),
    ],
)
def test_less_regular_secrets_are_masked(around, secret):
    assert mask_secrets(around.format(secret)) == around.format("[redacted]")


@pytest.mark.parametrize("times", [2, 3, 40])
@pytest.mark.parametrize(
    ("label", "rest"),
    [("postgres://", "ann:hunter2@db"), ("数据库密码是", "：hunter2"), ("password: ", "hunter2")],
)
def test_a_repeated_label_neither_hides_the_secret_nor_needs_a_second_masking(label, rest, times):
    masked = mask_secrets(label * times + rest)
    assert "hunter2" not in masked
    assert masked.startswith(label)
    assert mask_secrets(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b",
        "request 123e4567-e89b-12d3-a456-426614174000",
        "The password is stored in 1Password.",
        "The password is wrong, and the token is expired",
        "password: str",
        "Reset the password:\n```sh\nsudo passwd root\n```",
        "export API_KEY=$OPENAI_KEY",
        "password = os.environ['DB_PASSWORD']",
        "max_tokens=4096",
        "The bearer of bad news",
        "task-0123456789abcdef0123 uses scikit-learn",
        "http://localhost:8080/users/@ann",
        "git@github.com:ann/app.git",
        "Argon2 is the password hash we use",
        "密码是多少？",
        "密码是错的",
        "密码是加密存储的",
        "密码是我的生日",
        "密码是必填项",
        "密碼至少 12 位，存在 Bitwarden 裡",
        "忘记密码怎么办",
    ],
)
def test_what_is_not_a_secret_stays(text):
    assert mask_secrets(text) == text


prose = st.text(string.ascii_lowercase + " ,.\n我们的端口，。", max_size=30)
fragments = st.sampled_from(
    [*SHAPED, *STATED, *KEYED, "password", "密码", "=", ":", '"', "@", " is ", "[redacted]", "ab12"]
)


@given(st.lists(fragments | st.text(max_size=5), max_size=8).map("".join))
def test_masking_twice_changes_nothing_more(text):
    once = mask_secrets(text)
    assert mask_secrets(once) == once


@given(
    prose,
    st.sampled_from(STATED + KEYED),
    st.from_regex(r"[A-Z][0-9][A-Za-z0-9]{16,40}", fullmatch=True),
    prose,
)
def test_no_generated_secret_survives_in_any_prose(before, around, secret, after):
    assert secret[:8] not in mask_secrets(f"{before} {around.format(secret)} {after}")


@given(st.binary(min_size=20, max_size=20), st.uuids())
def test_commit_hashes_and_uuids_stay(commit, uuid):
    text = f"提交 {commit.hex()} ({commit.hex()[:7]}) fixes job {uuid}"
    assert mask_secrets(text) == text
