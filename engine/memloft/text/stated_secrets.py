"""Secrets that only their label gives away: `DB_PASSWORD=…`, "my password is …", 密码是…."""

import re
from collections.abc import Iterator
from itertools import takewhile

from memloft.text.fold import HAN, fold
from memloft.text.lexicon import word_class

MASK = "[redacted]"

# People choose passwords, so any word may be one. Keys and tokens are generated, and look it.
_PASSWORD = (
    r"pass(?:word|wd|phrase|code)|pwd|(?<![a-z])(?:pw|psk|pin(?: ?(?:code|number|码|碼))?)"
    r"|(?<=[_.-])pass|requirepass|密[码碼]|口令|暗[号號]"
)
_KEY = (
    r"secret(?:_key_base)?|token|credentials?|(?<![a-z])auth|cookie"
    r"|(?:api|app|access|secret|private|account|license|master|signing|encryption)[ _-]?key|(?-i:_KEY)"
    r"|(?<![a-z])key(?= ?[是为為：])|[密秘私金][钥鑰]|令牌|授[权權][码碼]|[权權]杖"
)
_GAP = r"[ \t\u3000]{0,16}+"
_OWNER = r"(?: (?:for|of|to|on|at) [^\n,;!?:=]{1,60}?|" + _GAP + r"[(（][^\n()（）]{1,30}[)）])??"
_ASSIGNS = r"(?P<assigns>=>|:=|[:=：＝](?![:=]))"
_SAYS = (
    r"(?P<says>(?:'s|(?<= )(?:is|was|are|will be|should be|has been|(?:(?:changed|reset|set) )?to))"
    r"(?: (?:now|still|just|actually|always|currently|(?:changed|reset|set) to))*+(?![!-9;-~])"
    r"|(?:[已就都也还還则則]|已[经經]|[现現]在|目前|默[认認]|[预預][设設]|[统統]一|被我?){0,3}"
    r"(?:[是为為用]|(?:修改|更改|更新|重置|重[设設]|[设設][置定]?|[改换換变變])[成为為了]了?))"
)
_LABEL = re.compile(
    rf"(?:(?P<password>{_PASSWORD})|{_KEY})(?!(?<=[a-z])[a-z])(?:_?\d(?=[=:]))?(?:\\?[\"'`]\]?|\*\*)?"
    rf"(?:{_OWNER}{_GAP}(?:{_SAYS}{_GAP}[:：]?|{_ASSIGNS}(?:\*\*(?= ))?)|(?P<element>>))?{_GAP}",
    re.IGNORECASE,
)
_FLAG = re.compile(r"(?:(?<![\w-])--?[\w-]*|requirepass) +\Z")
# A value alone on the next line, which may be quoted or be all of a code block.
_NEXT_LINE = re.compile(
    r"\r?\n\s{0,16}+(?:> |(?:```|~~~)\w{0,16}+\s{1,16}+(?=\S++\s{1,16}+(?:```|~~~)))?"
    r"(?=[!-9;-~]++[ \t]*+(?:[\r\n]|\Z))"
)
_QUOTED = re.compile(
    r"\\\"([^\n\"]{1,4096}?)\\\"|\"((?:[^\n\"\\]|\\.){1,4096}+)\"|'([^\n']{1,4096}+)'|`([^\n`]{1,4096}+)`"
    r"|[“‘「『]([^\n“‘「『”’」』]{1,256}+)[”’」』]"
)
_LETTER = "!#-&(-_a-~À-ɏ０-９Ａ-Ｚａ-ｚ＠＃＄％＆＊＿－"
# A bare value ends where the next field of a query or connection string begins.
_BARE = re.compile(
    rf"[\"'`“‘「『]?((?:(?![&;,][\w ]{{1,30}}=|</)[{_LETTER}]|[\"'！？](?=[A-Za-z0-9＠＃]))++)"
)
_REFERENCE = re.compile(
    r"\$\{.*|\$\(.*|\$[A-Z_][A-Z_]+\d?|%[A-Z_]+%|\{\{.*|\{[a-z_.]*\}?|<[^>]*>?|\[redacted\]|[*x.•…_-]+"
    r"|(?:your|YOUR)[_-][A-Za-z_-]+"
)
_CODE_OR_PATH = re.compile(
    r"(?:~|\.\.?|[A-Z]:)[/\\].*|/[a-z]{2,}(?:/[\w.-]*)*|\.[a-z.]+|[a-z]+://.*|[a-z_/-]+\.[a-z_.]+"
    r"|[A-Za-z_.]+[(\[](?:[\"'A-Za-z_, ]*[)\]]*)|(?:os|self|process|config|settings)\.[\w.]+"
    r"|[A-Z]+(?:_[A-Z]+)+|[a-z_]*_(?:password|token|key|secret)"
)
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]*(?:['-][a-z]+)*")
_DESCRIPTION = re.compile(r".{3,}(?:ed|ing|ly|[ai]ble|less)")
_FOLLOWING_WORDS = re.compile(r"[A-Za-z]+(?: [a-z]+(?![\w-])){0,11}")
_GENERATED = re.compile(r"\d\D|\D\d|[a-z][A-Z]+[a-z]+[A-Z]|\d{10}|[A-Za-z]{20}")
_CHINESE_VALUE = re.compile(rf"[{HAN}]{{2,12}}+[{_LETTER}]{{0,32}}+(?![{HAN}？?])")
_CHINESE_DESCRIPTION = re.compile(
    r"[的了吗呢啥谁哪不没很在个位]|什么|多少|怎[么样]|错|正确|必[填须需]|可选|随机|加密|[明密]文|哈希|默认|空|[保储]存|存[储放]"
    r"|生成|输入|敏感|重要|一样|相同|字[段符母]|数字|用[来于户]|要求|至少|如下|这|那|我们|环境|配置"
)
_VALUE_FIRST = re.compile(
    r"(?<![!-~])(?=[!-~]{0,63}[\d@#$%!])([!-~]{6,64}+)"
    r"(?: is (?:my|our|the) (?:\w{1,20} ){0,2}password(?= (?:for|to|on|now)\b| ?[^\w ]|\Z)"
    rf"| ?就?是(?:[{HAN}\w]{{0,10}}的|新)?密[码碼](?![{HAN}]))",
    re.IGNORECASE,
)
# Enough of a value to judge it by; reading each one to its end would be quadratic.
_LOOK_AHEAD = 200


def is_reference(value: str) -> bool:
    """Whether the value stands in for a secret, as `$TOKEN`, `<password>` and `****` do."""
    return _REFERENCE.fullmatch(value) is not None


def stated_secrets(text: str) -> Iterator[tuple[int, int]]:
    """The spans of the values."""
    done = 0
    for label in _LABEL.finditer(text):
        # A label inside the last value still counts if its own value lies beyond.
        if label.end() > done and (span := _secret_after(label)):
            done = span[1]
            yield span
    for match in _VALUE_FIRST.finditer(text):
        if not is_reference(match[1]) and MASK not in match[1]:
            yield match.span(1)


def _secret_after(label: re.Match[str]) -> tuple[int, int] | None:
    text, start = label.string, label.end()
    is_flag = bool(_FLAG.search(text, max(0, label.start() - 30), start))
    assigned = bool(label["assigns"] or label["element"] or is_flag)
    stated = assigned or bool(label["says"])
    if stated and (line_break := _NEXT_LINE.match(text, start)):
        start, assigned = line_break.end(), False
    if stated and (quoted := _QUOTED.match(text, start)):
        group = quoted.lastindex or 0
        return quoted.span(group) if _is_secret(quoted[group], label, sure=True) else None
    if stated and label["password"] and (chinese := _CHINESE_VALUE.match(text, start)):
        verb = label["says"] or label["assigns"] or ""
        names_it = len(chinese[0]) >= 4 and not verb.endswith("用") and not label[0].isascii()
        # Words before a mask are its label, which each pass would otherwise take for one more value.
        describes = _CHINESE_DESCRIPTION.search(fold(chinese[0])) or chinese[0].endswith(MASK)
        return chinese.span() if names_it and not describes else None
    glimpse = _BARE.match(text, start, start + _LOOK_AHEAD)
    if not glimpse or (not stated and text[start - 1].isascii() and not text[start - 1].isspace()):
        return None
    value = _trimmed(glimpse[1])
    if _CODE_OR_PATH.fullmatch(value) or _CODE_OR_PATH.fullmatch(glimpse[1]) or value.startswith("--"):
        return None
    if not stated and not _looks_like_a_value(value, label):
        return None
    if stated and label["password"] and not assigned and _PLAIN_WORD.fullmatch(value):
        return _spoken_password(value, glimpse.start(1), label)
    if not _is_secret(value, label, sure=label["assigns"] == "=" or is_flag):
        return None
    whole = _BARE.match(text, start) or glimpse
    return whole.start(1), whole.start(1) + len(_trimmed(whole[1]))


def _trimmed(value: str) -> str:
    """Without the punctuation of the sentence or structure around it."""
    trimmed = value.rstrip(".,;:?)]}\\")
    return trimmed + "]" if trimmed.endswith(MASK[:-1]) and value != trimmed else trimmed


def _looks_like_a_value(value: str, label: re.Match[str]) -> bool:
    """With no verb or sign after the label, as in 密码abc123, only the value can tell."""
    if label[0].lower().startswith("pin"):
        return value.isdigit()
    return len(value) >= (6 if label["password"] else 16) and any(map(str.isdigit, value))


def _is_secret(value: str, label: re.Match[str], *, sure: bool) -> bool:
    if is_reference(value) or value.casefold() in word_class("about_secrets"):
        return False
    if label[0].lower().startswith("pin"):
        return value.isdigit() and len(value) >= 4
    if not label["password"]:
        in_environment = sure and label[0].isupper() and not label[0].startswith("_KEY")
        return (
            len(value) >= 6
            and " " not in value
            and value.isascii()
            and (bool(_GENERATED.search(value)) or (in_environment and not value.isdigit()))
        )
    if sure:
        return len(value) >= 3
    describes = _PLAIN_WORD.fullmatch(value) and _describes(value)
    return len(value) >= 4 and not describes and not re.fullmatch(r"\d{1,2}[-~]\d{1,2}", value)


def _describes(word: str) -> bool:
    word = word.casefold()
    listed = word in word_class("about_secrets") or word in word_class("function_words")
    return listed or _DESCRIPTION.fullmatch(word) is not None


def _spoken_password(value: str, start: int, label: re.Match[str]) -> tuple[int, int] | None:
    """After "the password is", plain words are a password or a passphrase unless they describe one."""
    following = _FOLLOWING_WORDS.match(label.string, start, start + _LOOK_AHEAD)
    spoken = following[0].split() if following else []
    phrase = list(takewhile(lambda word: word.casefold() not in word_class("function_words"), spoken))
    if len(phrase) >= 4 and sum(map(_describes, phrase)) <= 1 and not _DESCRIPTION.fullmatch(value):
        return start, start + len(" ".join(phrase))
    # "Send the password to Alice", "the password to use".
    if (label["says"] or "").lower() == "to" or not _is_secret(value, label, sure=False):
        return None
    return start, start + max(len(value), len(" ".join(phrase)))
