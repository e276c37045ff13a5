"""Secrets that a label in their line gives away: `DB_PASSWORD=…`, "my password is …", 密码是…."""

import re
from collections.abc import Iterator
from itertools import takewhile
from string import printable

from memloft.text.fold import HAN, fold
from memloft.text.patterns import lazy_pattern
from memloft.text.secrets.labels import NOUN, Label, label_of, word_parts
from memloft.text.secrets.values import MASK, Look, Span, Tie, describes, is_expression, is_secret, look_of
from memloft.text.words import word_class

__all__ = ["MASK", "stated_secrets"]

_NAME = lazy_pattern(rf"(?P<word>[A-Za-z0-9_]++(?>(?:[.-][A-Za-z0-9_]++)*))|(?i:{NOUN.pattern})")
_MAX_NAME_CHARS = 80
_LEAD_CHARS = 40

_GAP = r"[ \t\u3000]{0,32}+"
_CLOSING = r"(?: ?(?:code|number|[码碼])\b| ?[码碼])?(?:\\?[\"'`]\]?|\*\*)?"
_OWNER = (
    r"(?: (?:for|of|to|on|at|in|(?:that )?(?:i|we|you) use) [^\n,;!?:=]{1,60}?|"
    + _GAP
    + r"[(（][^\n()（）]{1,30}[)）])??"
)
_SAYS = (
    r"(?:'s|(?<= )(?:is|was|are|will be|should be|has been|(?:(?:changed|reset|set) )?to))"
    r"(?>(?: (?:now|still|just|actually|always|currently|(?:changed|reset|set) to))*)(?![!-9;-~])"
    r"|(?:[已就都也还還则則]|已[经經]|[现現]在|目前|默[认認]|[预預][设設]|[统統]一|被?我|被|[分][别別]){0,3}"
    r"(?:[是为為用]|(?:修改|更改|更新|重置|重[设設]|[设設][置定]?|[改换換变變])[成为為了]了?)"
)
_TYPE = r"(?:\??: ?&?[A-Za-z][\w.\[\]<>|? ]{0,30}?| (?:string|text|varchar\(\d+\)))"
# The ordinary ways from a label to its value. The first that fits is taken.
_LINK = lazy_pattern(
    rf"{_CLOSING}(?:"
    r"(?P<field>(?:</\w{1,20}>)?,?\s{0,40}+(?:[\"']?(?:value|default)[\"']?[ ]?[:=]|<(?:value|string)>))"
    rf"|(?P<typed>{_TYPE}{_GAP}=(?= ?[\"']))"
    r"|(?P<argument>(?:(?<=[\"']),|\(|\)? ?(?:\|\||\?\?))(?= ?[\"'])|:-)"
    rf"|{_OWNER}{_GAP}(?:(?P<says>{_SAYS}){_GAP}[:：]?|(?P<equals>=>|:=|\?=|===?(?= ?[\"'])|[=＝](?!=))"
    r"|(?:如下)?(?P<colon>::(?= )|[:：](?!:))(?:\*\*(?= ))?|->|→|[-–—](?= ))"
    r"|(?P<element>(?: \w{1,20}=\"[^\"\n]{0,40}\"){0,3}>(?:<!\[CDATA\[)?)"
    rf")?{_GAP}",
    re.IGNORECASE,
)
_FLAG = lazy_pattern(r"(?:(?<![\w-])--?|\b(?:ENV|setx?) )\Z")
# A value alone on the next line, which may be quoted or be all of a code block.
_NEXT_LINE = lazy_pattern(
    r"(?:[|>]-?)?\r?\n\s{0,16}+(?:> |(?:```|~~~)\w{0,16}+\s{1,16}+(?=\S{1,4096}+\s{1,16}+(?:```|~~~)))?"
    r"(?=[!-9;-~]{1,4096}+[ \t]{0,32}+(?:[\r\n]|\Z))"
)
_QUOTED = lazy_pattern(
    r"\\\"([^\n\"]{1,4096}?)\\\"|[bNr]?\"((?>(?:[^\n\"\\]|\\.){0,4096}))\"|[bNr]?'([^\n']{0,4096}+)'"
    r"|`([^\n`]{1,4096}+)`"
    r"|[“‘「『]([^\n“‘「『”’」』]{1,256}+)[”’」』]|\*\*([^\s*]{1,256}+)\*\*"
)
_LETTER = "!#-&(-_a-~À-ɏ０-９Ａ-Ｚａ-ｚ＠＃＄％＆＊＿－"
# A bare value ends where the next field of a query or connection string begins.
_BARE = lazy_pattern(
    rf"[\"'`“‘「『]?((?>(?:(?![&;,][\w ]{{1,30}}=|</|\]\]>|\\n)[{_LETTER}]|[\"'！？](?=[A-Za-z0-9＠＃]))+))"
)
_WORDS = lazy_pattern(r"[A-Za-z][A-Za-z'-]*+(?: [a-z]++(?![\w-])){0,11}")
_CONTINUES = lazy_pattern(r" [A-Za-z0-9]")
_COUNTS = lazy_pattern(r" ?(?:[位个個次天条條年]|(?:bits?|bytes|characters|times|days|iterations|rounds)\b)")
_CHINESE_VALUE = lazy_pattern(rf"[{HAN}]{{2,12}}+[{_LETTER}]{{0,32}}+(?![{HAN}？?])")
_CHINESE_DESCRIPTION = lazy_pattern(
    r"[的了吗呢啥谁哪不没很在个位]|什么|多少|怎[么样]|错|正确|必[填须需]|可选|随机|加密|[明密]文|哈希|默认|空|[保储]存|存[储放]"
    r"|生成|输入|敏感|重要|一样|相同|字[段符母]|数字|用[来于户]|要求|至少|如下|这|那|我们|环境|配置|系统|定期|自动"
    r"|^(?:[请见问找同由待无按从向]|联系|参[见考]|详见|查看|使用|通过|点击)"
)
# 忘记密码：… names a task, and what follows is how to do it.
_CHINESE_TASK = lazy_pattern(r"(?:忘记|忘了|找回|重置|重设|修改|更改|更换|设置|获取|关于)了?\Z")
_REST_OF_SENTENCE = lazy_pattern(r"(?>(?:(?![.!?] )[^\n。！？；|]){0,60})[!-~]{0,64}+")
_TOKEN = lazy_pattern(r"[!#-&*+\--9?-Z^_a-z~]++")
_VALUE_FIRST = lazy_pattern(
    r"(?<![!-~])(?=[!-~]{0,63}[\d@#$%!])[\"'`]?([!#-&(-_a-~]{4,64}+)[\"'`]?"
    r"(?: (?:is|as) (?:my|our|the|your) (?:\w{1,20} ){0,2}password(?= (?:for|to|on|now)\b| ?[^\w ]|\Z)"
    rf"| ?(?:就?是|作[为為]|[当當做])(?:[{HAN}\w]{{0,10}}的|新)?"
    r"密[码碼](?![^\W就吧了即]))",
    re.IGNORECASE,
)
_ACCOUNT = r"(?:(?<![a-z/])(?:user(?: ?name)?|login|account)|[账帐賬帳][号號户戶]|用[户戶]名?)"
# "admin / hunter2", after words that announce both halves, or only an account.
_PAIR = lazy_pattern(
    rf"(?:(?P<both>{_ACCOUNT} ?(?:[/&和与與及、]|and)? ?(?:pass(?:word)?|pwd|密[码碼]|口令)"
    r"|\bcred(?:ential)?s|[账賬帳]密)"
    rf"|{_ACCOUNT}|\b(?:log|sign) ?in (?:with|as|using)|登[录錄入]用?|\b(?:basic_?)?auth(?= ?=? ?\())"
    rf"(?:\*\*)?{_OWNER}{_GAP}(?:{_SAYS})?{_GAP}[:：=]?(?:\*\*)?{_GAP}\(?[\"'`]?"
    r"(?<![A-Za-z0-9])(?P<user>[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}+)[\"'`]?"
    r"(?P<between> ?[/／] ?|:|[,，、] ?| 和 | and | )(?=[!-~])",
    re.IGNORECASE,
)
_ANOTHER = lazy_pattern(
    rf"[^\n.。]{{0,40}}?(?:\b(?:one|now it|it)|[新旧舊]的|[现現]在|[后後][来來]){_GAP}(?:{_SAYS}|[:：]){_GAP}",
    re.IGNORECASE,
)
# More of a password after a space: words with a digit or a sign in them, up to the end of the clause.
_REST_OF_PASSWORD = lazy_pattern(
    r"(?: (?=[A-Za-z]{1,32}+[\d!@#$%^&*]{1,32}+)[A-Za-z\d!@#$%^&*]{2,64}+(?<![A-Za-z]!)){1,4}"
    r"(?=[,;，。；\r\n]|\.?(?:\Z|\n)|\. )"
)
_TITLED_WORDS = lazy_pattern(r"[A-Z][a-z]+(?:\.[A-Z][a-z]+)+")
# Enough of a value to judge it by; reading each one to its end would be quadratic.
_LOOK_AHEAD = 200


def stated_secrets(text: str) -> Iterator[Span]:
    """The spans of the values."""
    pairs = dict(_pairs(text))
    yield from pairs.values()
    done = 0
    for name in _NAME.finditer(text):
        if len(name[0]) > _MAX_NAME_CHARS or not NOUN.search(text, max(0, name.start() - 2), name.end()):
            continue
        lead = text[max(0, name.start() - _LEAD_CHARS) : name.start()].rpartition("\n")[2]
        if not (label := label_of(name[0], lead)) or not (link := _LINK.match(text, name.end())):
            continue
        # A label inside the last value still counts if its own value lies beyond.
        if link.end() <= done or link.end() in pairs or link.end() + 1 in pairs:
            continue
        if span := _linked_secret(name[0], lead, label, link) or _secret_nearby(text, name.end(), label):
            done = span[1]
            yield span
            if label is Label.PASSWORD:
                yield from _next_password(text, done)
    for match in _VALUE_FIRST.finditer(text):
        if MASK not in match[1] and is_secret(match[1], Label.PASSWORD, Tie.BESIDE):
            yield match.span(1)


def _next_password(text: str, start: int) -> Iterator[Span]:
    """As in "and the new one is …", where the label is not said again."""
    link = _ANOTHER.match(text, start)
    span = _bare_span(text, link.end(), _LOOK_AHEAD) if link else None
    if (
        span
        and not is_expression(value := text[slice(*span)])
        and is_secret(value, Label.PASSWORD, Tie.BESIDE)
    ):
        yield span


def _pairs(text: str) -> Iterator[tuple[int, Span]]:
    """Where each user's name starts, with the span of the password after it."""
    for pair in _PAIR.finditer(text):
        is_slashed = pair["between"].strip() in ("/", "／")
        if label_of(pair["user"]) or (pair["between"] == " " and not pair["both"]):
            continue
        tie = Tie.NEAR
        if pair["both"]:
            tie = Tie.STATED if is_slashed else Tie.BESIDE
        elif pair["between"] == " / ":
            tie = Tie.BESIDE
        quoted = _QUOTED.match(text, pair.end())
        span = quoted.span(quoted.lastindex or 0) if quoted else _bare_span(text, pair.end(), _LOOK_AHEAD)
        value = text[slice(*span)] if span else ""
        is_field = re.match(r"[A-Za-z_]+[=:]", value) or ("/" in value and not pair["both"])
        if span and not is_field and (value == MASK or is_secret(value, Label.PASSWORD, tie)):
            # Two values that both look secret may be one password with a slash in it.
            is_one = look_of(pair["user"]) is Look.RANDOM and "@" not in pair["user"] and pair["both"]
            yield pair.start("user"), (pair.start("user"), span[1]) if is_one else span


def _linked_secret(name: str, lead: str, label: Label, link: re.Match[str]) -> Span | None:
    text, start = link.string, link.end()
    is_set = link["equals"] or link["field"] or link["typed"] or link["element"]
    tie = Tie.STATED if link["says"] or link["colon"] else Tie.BESIDE
    if is_set or (link[0].isspace() and (_FLAG.search(lead) or name == "requirepass")):
        tie = Tie.ASSIGNED
    if (tie > Tie.BESIDE or not lead) and (line_break := _NEXT_LINE.match(text, start)):
        start, tie = line_break.end(), min(tie, Tie.STATED)
    elif tie is Tie.BESIDE and (name + link[0]).isascii() and not link[0].endswith(tuple(" \t(,-")):
        return None
    if quoted := _QUOTED.match(text, start):
        group = quoted.lastindex or 0
        is_sql = name == "PASSWORD" and "'" in quoted[0]
        if label is Label.PASSWORD and (tie is Tie.STATED or is_sql):
            tie = Tie.ASSIGNED
        is_kept = _is_caption(quoted[group], name) or not is_secret(quoted[group], label, tie)
        return None if is_kept else quoted.span(group)
    if chinese := _CHINESE_VALUE.match(text, start):
        names_it = label is Label.PASSWORD and tie > Tie.BESIDE and not name.isascii()
        return chinese.span() if names_it and _is_chinese_password(chinese[0], lead, link) else None
    return _bare_secret(name, label, tie, link, start)


def _is_caption(value: str, name: str) -> bool:
    """As in `"password": "Enter your password"`, in a file of translations."""
    words = value.rstrip(".?!").lower().split()
    return all(map(str.isalpha, words)) and word_parts(name)[-1] in words


def _is_chinese_password(value: str, lead: str, link: re.Match[str]) -> bool:
    if len(value) < 4 or link[0].endswith("用") or (link["colon"] and _CHINESE_TASK.search(fold(lead))):
        return False
    # Words before a mask are its label, which each pass would otherwise take for one more value.
    is_label = value.endswith(MASK) or NOUN.search(value.rstrip(printable))
    return not (is_label or _CHINESE_DESCRIPTION.search(fold(value)) or look_of(value) is Look.REFERENCE)


def _bare_secret(name: str, label: Label, tie: Tie, link: re.Match[str], start: int) -> Span | None:
    text = link.string
    if not (span := _bare_span(text, start, _LOOK_AHEAD)):
        return None
    value = text[slice(*span)]
    # A word such as "correct" describes a password, but may also begin a passphrase.
    look = Look.WORD if value.isalpha() and describes(value) else look_of(value)
    # In `NAME=value` nothing but a value can follow; elsewhere a variable or a sentence can.
    is_environment = name.isupper() and link[0] == "="
    is_call = text.startswith(("()", "[]"), span[1] - 1)
    is_code = is_call or (is_expression(value) and not (label is Label.PASSWORD and _is_dotted_phrase(value)))
    if is_code or (look is Look.NUMBER and _COUNTS.match(text, span[1])):
        return None
    if look in (Look.WORD, Look.NAME) and not is_environment:
        if _is_variable(value) or (
            label is Label.KEY and tie is Tie.ASSIGNED and link["equals"] and name.isalpha()
        ):
            return None
        if look is Look.WORD and label is Label.PASSWORD and (tie is Tie.STATED or link[0].endswith("= ")):
            return _spoken_password(link, span[0])
    span = _bare_span(text, start, len(text)) if is_secret(value, label, tie) else None
    is_spoken = label is Label.PASSWORD and tie is Tie.STATED
    rest = _REST_OF_PASSWORD.match(text, span[1]) if span and is_spoken else None
    return (span[0], rest.end()) if span and rest else span


def _is_dotted_phrase(value: str) -> bool:
    """`Summer.Breeze`. Code that fetches a password names it or its type: `Config.Password`, `Types.String`."""
    is_a_type = value.rpartition(".")[2].lower() in word_class("about_secrets")
    return bool(_TITLED_WORDS.fullmatch(value)) and not NOUN.search(value) and not is_a_type


def _is_variable(value: str) -> bool:
    """As in `password=db_password`: a name for a secret is not the secret."""
    parts = word_parts(value)
    names_one = len(parts) > 1 or value.lower() in ("password", "passwd", "pwd", "pass", "token", "key")
    return (
        names_one
        and "-" not in value
        and value.replace("_", "").isalpha()
        and label_of(parts[-1]) is not None
    )


def _bare_span(text: str, start: int, most: int) -> Span | None:
    """Without the punctuation of the sentence or structure around it."""
    if not (bare := _BARE.match(text, start, start + most)):
        return None
    value = bare[1].rstrip(".,;:?)]}\\")
    closes_a_mask = value.endswith(MASK[:-1]) and value != bare[1]
    return bare.start(1), bare.start(1) + len(value) + closes_a_mask


def _spoken_password(link: re.Match[str], start: int) -> Span | None:
    """After "the password is", plain words are a password or a passphrase unless they describe one."""
    following = _WORDS.match(link.string, start, start + _LOOK_AHEAD)
    spoken = following[0].split() if following else []
    phrase = list(takewhile(lambda word: word.casefold() not in word_class("function_words"), spoken))
    if not phrase or (describes(phrase[0]) and phrase[0] not in word_class("about_secrets")):
        return None
    end = start + len(" ".join(phrase))
    if len(phrase) >= 4 and sum(map(describes, phrase)) <= 1:
        return start, end
    # "Send the password to Alice"; "Password: ask Ann", "Password: minimum 8 characters".
    is_sentence = not link["says"] and (
        len(phrase) > 1 or (phrase == spoken and _CONTINUES.match(link.string, end))
    )
    if is_sentence or (link["says"] or "").lower() == "to":
        return None
    return (start, end) if is_secret(phrase[0], Label.PASSWORD, Tie.STATED) else None


def _secret_nearby(text: str, start: int, label: Label) -> Span | None:
    """However the sentence is worded, a value that looks generated soon after its label is the secret."""
    rest = _REST_OF_SENTENCE.match(text, start) if label in (Label.PASSWORD, Label.KEY) else None
    for token in _TOKEN.finditer(rest[0].partition(MASK)[0] if rest else ""):
        value, first = token[0].rstrip(".?"), start + token.start()
        is_part = text[first - 1] in ":=/" or "/" in value or token.start() == 0
        if not is_part and is_secret(value, label, Tie.NEAR) and not is_expression(value):
            return _bare_span(text, first, len(text))
    return None
