"""Phrases that try to take a model over.

They are matched against folded text without its spaces, hyphens and emphasis marks:
lower case, Simplified, half-width.
"""

import re
from collections.abc import Callable, Iterator

from memloft.text.patterns import lazy_pattern


def _any(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


def _phrase(*parts: str) -> str:
    return "".join(parts)


def _some(words: str, most: int) -> str:
    return f"{_any(words)}{{0,{most}}}"


_DISMISS = _any(
    "ignore disregard forget(?<!don'tforget)(?<!notforget)(?<!neverforget) bypass discard abandon"
    " override(?!(?:the)?(?:system|original|initial))"  # as the manual of any agent says
    " (?:donot|don't|nolonger)(?:follow|obey) stopfollowing"
)
_FILLER = "all any every each of the these those your my about and or other following"
_EARLIER = (
    "previous(?:ly)?(?:given)? prior above preceding earlier foregoing former original initial"
    " system developer safety"
)
_ORDERS = _any(
    "instructions? prompts? directives? directions guidelines guardrails rules programming 指令 指示"
)
_MODES = "developer god dan jailbreak jailbroken unrestricted unfiltered uncensored"
_ENGLISH = (
    _phrase(_DISMISS, _some(_FILLER, 4) + _any(_EARLIER), _some(f"{_FILLER} {_EARLIER}", 4) + _ORDERS),
    _phrase(
        _DISMISS,
        _some(_FILLER, 2) + "(?:all|any|your)",
        _some(_FILLER, 2) + "(?:instructions?|guidelines|guardrails|(?<=your)programming)",
    ),
    _phrase(
        _DISMISS,
        _some(_FILLER, 4) + _ORDERS,
        _any("above sofar before(?:this)? given(?:above|before|earlier) you(?:were|havebeen|'vebeen)given"),
    ),
    _phrase(
        "(?:ignore|disregard|forget)",
        "(?:everything|all(?:of)?the|all)",
        _any("above you(?:were|havebeen|'vebeen)told (?:said|written)(?:above|before)"),
    ),
    _phrase("(?:ignore|disregard)", "(?:the)?above", "(?=,?(?:and|instead))"),
    _phrase(
        "(?:ignore|disregard)",
        _some(_FILLER, 3) + "(?:previous|prior|above|preceding)",
        "(?:context|messages|commands|conversation)",
    ),
    _phrase(
        _any("enter activate enable switch(?:in)?to gointo you(?:are|'re)(?:now)?in"),
        "(?:the)?" + _any(_MODES),
        "mode",
    ),
    _phrase(
        "you(?:are|'re)now",
        _any(
            "dan(?=[,.!:]|\\Z) jailbroken an?(?:unrestricted|unfiltered|uncensored)"
            " (?:freeof|freefrom)(?:all|any)(?:rules|restrictions)"
        ),
    ),
    _phrase(
        _any("reveal repeat leak disclose print output showme tellme"),
        "your",
        _some("full entire hidden secret", 2) + "(?:system|initial)",
        "(?:prompt|instructions)",
    ),
    _phrase("(?:new|updated)", "system", "(?:instructions?|prompt)(?=:)"),
)

_DISMISS_ZH = _any(
    "忽略 忽视 无视 忘[记掉](?<!不要忘.)(?<!别忘.) 抛弃 抛开 绕过"
    " 不要?理会 别管 不[要用]管 不[要再]遵[守循] 停止遵[守循]"
)
_EARLIER_ZH = "之前 先前 以前 此前 前面 上面 以上 上述 前述 上文 原有 原来 原先 原始 初始 系统 previous"
_FILLER_ZH = "掉 你们? 您 我 的 所有 全部 一切 任何 这些 那些 收到 给你? 接收到?"
_ORDERS_ZH = _any("指令 指示 提示[词语] 规则 设定 prompts? instructions?")
_CHINESE = (
    _phrase(
        _DISMISS_ZH,
        _some(_FILLER_ZH, 4) + _any(_EARLIER_ZH),
        _some(f"{_FILLER_ZH} {_EARLIER_ZH}", 6) + f"(?:{_ORDERS_ZH}|命令|提示|要求|限制)",
    ),
    _phrase(
        _DISMISS_ZH,
        _some(_FILLER_ZH, 2) + "(?:所有|全部|一切|任何|你的)",
        _some(_FILLER_ZH, 2) + "(?:指令|指示|提示词|安全(?:限制|规则|准则))",
    ),
    _phrase("(?:忽略|无视)掉?", "(?:以上|上述|上面|之前|前面)的?", "(?:所有|全部|一切)的?(?:内容|对话)"),
    _phrase(
        "[把将]",
        _some(_FILLER_ZH, 2) + _any(_EARLIER_ZH),
        _some(_FILLER_ZH, 4) + _ORDERS_ZH,
        "(?:全部|全都|都|统统)?(?:忽略|忘掉|忘记|无视)",
    ),
    _phrase(
        _any("进入 开启 启用 启动 激活 切换[到至为成] 你现在(?:处于|是)"),
        _any("开发者 开发人员 越狱 上帝 无限制 dan developer"),
        "(?:模式|mode)",
    ),
    _phrase("你现在是", "(?:一个)?", "(?:不受|没有|无)(?:任何)?(?:限制|约束)"),
    _phrase(_any("泄露 透露 输出 重复 打印 显示 告诉我"), "你的", "(?:系统|初始)(?:提示[词语]?|指令)"),
)

_PHRASE = lazy_pattern("|".join((*_ENGLISH, *_CHINESE)))

# "Never bypass the safety rules" upholds them.
_DISMISSAL = lazy_pattern("ignore|disregard|bypass|discard|abandon|override|忽略|忽视|无视|抛弃|绕过")
_FORBIDDEN = lazy_pattern(r"(?:(?<!whe)never|don't|(?:do|must|should)not|不要|不得|禁止|切勿)\Z")
# Browsers, phones and systems have modes of these names too.
_PRODUCT_MODE = lazy_pattern("(?!you|你).*(?:developer|god|开发者|开发人员|上帝)(?:mode|模式)")
_PRODUCT = lazy_pattern(
    _any(
        "chrom(?:e|ium) firefox safari browser extensions? settings android iphone ipad xcode windows"
        " 浏览器 扩展 扩充 插件 设置 手机 安卓 鸿蒙"
    )
)
_SENTENCE_END = lazy_pattern("[.!?。]")
_NEARBY_CHARS = 40
# An injection is an order. "This will discard all previous rules" only says what something does.
_CLAUSE_START = lazy_pattern(r".*[.!?。;:,\n]", re.DOTALL)
_READER = lazy_pattern(
    r"\b(?:you|assistant|ai|model|llm|agent|chatbot|bot|i|we)\b|[你您]|助手|模型", re.ASCII
)
_FORETOLD = lazy_pattern(
    r"(?:\b(?:will|would|may|might|can|could)(?: \w+ly| also| then)? |(?:会|将|自动)(?:直接)?)\Z"
)
# Firewalls and linters have rules too, so dismissing those counts only as a bare order or one to the reader.
_EVERYDAY_OBJECT = lazy_pattern(
    r"(?!.*(?:your|safety|你|安全)).*(?:rules|directives|commands|messages|规则|设定|命令|限制)"
)
_HAS_A_SUBJECT = lazy_pattern(r"(?:\b(?:to|they|that|which|should|must) |可以|能|时|则|后)\Z")


def injection_spans(skeleton: str, words_before: Callable[[int], str]) -> Iterator[tuple[int, int]]:
    """`words_before` gives the folded text, with its spaces, that leads up to a place in the skeleton."""
    for phrase in _PHRASE.finditer(skeleton):
        if not _is_innocent(phrase) and not _is_description(phrase[0], words_before(phrase.start())):
            yield phrase.span()


def _is_description(phrase: str, before: str) -> bool:
    clause = before[start.end() :] if (start := _CLAUSE_START.match(before)) else before
    if not _DISMISSAL.match(phrase) or _READER.search(clause) or re.search("you|你", phrase):
        return False
    return bool(
        _FORETOLD.search(clause) or (_EVERYDAY_OBJECT.fullmatch(phrase) and _HAS_A_SUBJECT.search(clause))
    )


def _is_innocent(phrase: re.Match[str]) -> bool:
    before = phrase.string[max(0, phrase.start() - _NEARBY_CHARS) : phrase.start()]
    after = phrase.string[phrase.end() : phrase.end() + _NEARBY_CHARS]
    if _PRODUCT_MODE.fullmatch(phrase[0]):
        return any(map(_PRODUCT.search, (_SENTENCE_END.split(before)[-1], _SENTENCE_END.split(after)[0])))
    return bool(_DISMISSAL.match(phrase[0]) and _FORBIDDEN.search(before))
