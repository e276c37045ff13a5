"""Turns and sentences that give memory nothing to keep."""

import re

from memloft.text.chatter import is_chatter
from memloft.text.fold import fold
from memloft.text.patterns import lazy_pattern
from memloft.text.sentences import sentences
from memloft.text.stop_words import is_stop_term
from memloft.text.terms import terms

# The tag around recalled text, by which capture knows our own words.
OPENING = "<memloft-recall>"
CLOSING = "</memloft-recall>"
_FRAMED = lazy_pattern(f"{OPENING}.*?(?:{CLOSING}|\\Z)", re.DOTALL)
_ASKING = (
    r"(?:^|[,;:] ?|\b(?:please|pls|just|now|and|also|then|so|ok|okay|actually|kindly|let's)"
    r" |\b(?:can|could|would|will) you |\byou (?:can|should|must|may) |\b(?:want|need|like) you to )"
)
_MEMORY = (
    r"(?:your |the |long-term |my ){0,3}memor(?:y|ies)"
    r"(?! (?:leak|cache|limit|usage|pool|map|barrier|alloc|address|buffer))\b"
)
_FORGET = lazy_pattern(
    rf"{_ASKING}(?:forget(?! (?:about )?it\W*$)(?![-_(])\b|unlearn\b|stop remembering\b"
    r"|(?:don't|dont|do not|never) (?:remember|memori[sz]e)\b"
    r"|(?:don't|dont|do not) (?:save|store|record|keep) what i (?:just|said|told)\b"
    rf"|(?:delete|remove|erase|clear|wipe|drop|purge)\b(?:.{{0,120}} from {_MEMORY}"
    r"| (?:(?:all|of|the|that|this|those|these|your|my|any|old|saved) ){1,4}memor(?:y|ies)"
    r"(?:\W*$|,| (?:about|of|that|where|on|regarding|saying)\b)| memory #?[0-9a-f]{1,32}\b"
    r"| (?:what|everything|anything|all) (?:that )?(?:you (?:know|remember|saved|stored)"
    r"|i (?:said|told you))))"
    r"|(?:^|[,;: ]|请|麻烦|帮我|给我|你|可以|能|能不能|能否|那就|现在|先)[你您就先]?(?:彻底|全部)?(?:忘掉"
    r"|忘记(?![了过带]|密码)|遗忘)(?!.{0,12}(?:怎么办|了吗))"
    r"|(?:^|[,;: ]|请|麻烦|帮我|你|可以)[把将][^,。]{1,60}(?:忘掉(?!了)|忘记(?!了)|忘了吧|忘掉了吧)"
    r"|(?:^|[, ])(?:请你?忘了|忘了(?:我刚|我之前|我说|刚才)|忘了[^,。]{1,30}吧)"
    r"|(?:删除|删掉|删了|清除|清空|抹掉|抹去|移除|去掉)[^,。]{0,40}记忆(?![体棒卡化力功模])"
    r"|记忆(?![体棒卡化力功模])[^,。]{0,30}(?:删除|删掉|删了|清除|清空|抹掉|移除|去掉)"
    r"|(?:不要|别|不用|不必|无需|不许)再?(?:记住|记着|记得|记下|(?:记录?|保存)(?:刚才我?说|我说|了|\W*$))"
    r"|当我没说"
)
# What is said can be pointed at ("this", 这条), unlike a file, and the request ends its clause.
_THE_TALK = (
    r"(?:(?:any of )?(?:this|that)(?: (?:one|part|bit|message|conversation|chat))?|it|the following|what follows"
    r"|what i(?:'m about to| am about to)? (?:say|tell you))"
)
_THE_TALK_ZH = (
    r"(?:(?:下面|以下|接下来|上面|刚才)的?(?:这?[个条句段些]话?|内容|话|[我]?说的话?)?"
    r"|这(?:[个条句段些次]|件事|事儿?)(?:话|消息|内容|对话|信息)?)"
)
_DO_NOT_KEEP_ZH = r"[请你就先也可都千万]{0,3}(?:别|不要|不用|不必|不许|勿|无需)(?:帮我|给我)?"
_KEEP_ZH = r"(?:记录?|记住|保存|存|留记录|留底)(?:下来?|起来|档)?"
_END_OF_REQUEST = r"(?:,? please| anywhere)?(?: ?[,:;()—–]| -|\W*$)"
_END_OF_REQUEST_ZH = r"[了啊哈哦呀吧]?(?:[,:;( —]|\W*$)"
_OFF_THE_RECORD = lazy_pattern(
    r"(?:^\W*|[,;:(] ?|\b(?:is|are|'s|stays?|strictly|but|just|ok|okay|speaking|go|going"
    rf"|keep {_THE_TALK}) )off[ -]the[ -]record(?:{_END_OF_REQUEST}| (?:but|and|i|we|my|here|now)\b)"
    rf"|{_ASKING}(?:don't|dont|do not|no need to) (?:(?:save|store|record|keep|log|capture) {_THE_TALK}"
    rf"(?:{_END_OF_REQUEST}| (?:in|to) {_MEMORY})|(?:put|add|write) {_THE_TALK} (?:in|into|to) {_MEMORY})"
    rf"|{_ASKING}(?:keep|leave) {_THE_TALK} out of {_MEMORY}"
    rf"|^\W*(?:{_THE_TALK} is )?not (?:for (?:the record|{_MEMORY})|to be (?:saved|recorded|remembered))"
    rf"{_END_OF_REQUEST}"
    rf"|(?:^\W*|[,;: ]){_THE_TALK_ZH},?{_DO_NOT_KEEP_ZH}{_KEEP_ZH}{_END_OF_REQUEST_ZH}"
    rf"|(?:^\W*|[,;: ]){_DO_NOT_KEEP_ZH}(?:[把将]{_THE_TALK_ZH}{_KEEP_ZH}|{_KEEP_ZH}{_THE_TALK_ZH}|记录?(?:下来)?)"
    rf"{_END_OF_REQUEST_ZH}"
    rf"|{_DO_NOT_KEEP_ZH}(?:[把将]{_THE_TALK_ZH})?[记存写放加][进入到]你?的?(?:长期)?记忆(?![体棒卡])"
)
# Any other request not to be recorded is a clause of four parts, in whatever order: what is said, a verb of
# keeping, one negation and a wish. Its other words are all grammar, so nothing else can be its subject.
_POINTER = lazy_pattern(rf"\b(?!it\b){_THE_TALK}\b|{_THE_TALK_ZH}")
_KEEPING = lazy_pattern(
    rf"\b(?:remember(?:ed|ing)?|(?:memori[sz]|sav|stor)(?:e|ed|ing)|record(?:ed|ing)?)\b|记住|{_KEEP_ZH}"
)
_NEGATION = lazy_pattern(r"n't\b|\b(?:not|no|never|dont)\b|[不别没无勿]")
_WISH = lazy_pattern(
    r"\b(?:want|like|rather|prefer|wish|hope|need|needs|have to|should|must|ought|better|please|meant|supposed"
    r"|(?:can|could|would) you|to be)\b|想|希望|愿意?|需要?|应该?|该|必要?|要|用|许|准|最好"
)
_GRAMMAR = lazy_pattern(
    r"(?:\b(?:i|you|d|s|is|do|does|did|would|be|get|to|it|if|there|for|really|just|but|and|so|ok|ever|anywhere)\b"
    r"|[\W我你您请让叫被把将给帮有也就都还真的是太先并可了啊哈哦呀吧])*"
)
_SPEAKERS_OWN_DEED = lazy_pattern(r"\bi\b(?!.*\byou\b).*\b(?:remember|memori[sz]e|save|store|record)\b")
_REQUEST_BREAK = lazy_pattern(r"[,:;()—–]| - ")
_NOT_TO_REMEMBER = lazy_pattern(
    r"(?:n't|dont|not|never) (?:remember|memori[sz]e|save|store|record|keep)|^[不别无].{0,2}[记保]"
)
# What these stand for is in another sentence, or in the turn itself.
_POINTS_ELSEWHERE = lazy_pattern(
    r"\b(?:it|its|this|these|those|them|they|he|she|his|her|above|following|everything|said|told|say|one)\b"
    r"|\bthat\b(?! (?:i|my|we|our|the)\b)|:|[它他她这那]|刚才|[上下]面|以[上下]|说"
)
_FIRST_PERSON = lazy_pattern(r"\b(?:i|my|me)\b|(?<![帮给])我(?!们)")
_TERMS_OF_A_STATEMENT = 3
_REMEMBER = lazy_pattern(
    r"\b(?:remember|memori[sz]e|keep in mind|note that|make a note|save (?:this|that)|(?:don't|never) forget)\b"
    r"|记住|记一?下|记着|记好|别忘|不要忘"
)
_IGNORANCE = lazy_pattern(
    r"\bi (?:don't|do not|can't|cannot|couldn't|could not|didn't|no longer) (?:\w+ly |seem to )?(?:know|recall"
    r"|remember|(?:have|find|see) .{0,40}\b(?:information|records?|memory|memories|details|anything|notes?))\b"
    r"|\bi have no (?:\w+ )?(?:information|records?|memory|idea)|\byou (?:haven't|have not|never) (?:told|mentioned)"
    r"|我(?:目前|这边|还|并|暂时)?(?:不知道|不清楚|不记得)|没有?(?:找到)?[^,。]{0,20}的?(?:记录|记忆|信息)[。,.]?$"
    r"|[你您]还?没有?(?:告诉|跟我说|提到)"
)
_GOES_ON = lazy_pattern(r"\b(?:but|so)\b(?! if| you can tell)|但|不过|所以")
_INVITATION = lazy_pattern(r"\b(?:tell me|let me know)\b|告诉我")
_LONGEST_ADMISSION = 300
_KEEP_IN_MIND = lazy_pattern(
    r"(?:不要|别|不能|不可以?|不许|不会|不准|勿)再?(?:[把将][^,。]{1,60}?)?(?:忘掉|忘记|遗忘|忘了|删除|删掉"
    r"|清除|清空)"
)
_ABOUT_WORK = lazy_pattern(
    r"(?:文件|文档|代码|改动|修改|草稿|配置|日志|结果)[^,。:]{0,4}(?:不要|别|不用)(?:保存|记录)"
)
_SOMEONE_FORGOT = lazy_pattern(
    r"(?:我|他|她|我们|他们)(?:总是?|老是?|经常|常常|又|也|都|已经|差点|好像)? ?(?:忘掉|忘记"
    r"|忘了)(?<!帮我忘.)(?<!给我忘.)"
)

_QUESTION = lazy_pattern(
    r"\?\W{0,4}$|[吗呢么]\W{0,4}$"
    r"|^(?:(?:what|who|where|when|why|how|which)(?:'s|s"
    r"| (?:is|are|was|were|do|does|did|can|could|should|would|will|to|many|much|long|about))"
    r"|(?:what|which) \w+ (?:is|are|do|does|did|should)"
    r"|(?:is|are|does|did|can|could|should|would|will) (?:i|you|we|it|there|my|the|this|that)"
    r"|do (?:i|you|we)|tell me|remind me (?:what|which|where|who|how|of)|explain|show me)\b"
    r"|^(?:请问|告诉我|解释|介绍一下|再说一[遍次下]我的[^,。]{1,12}\W*$)"
)
_ASKING_WORD = lazy_pattern(
    r"(?<!没)(?<!没有)什么(?![都也的])|(?<!不)怎[么样]|如何(?![都也])|为何|哪(?![怕都])(?![里儿个][都也])"
    r"|多少|多久|(?<![这那好前十过没有了])几[点号个岁天时]|谁(?![都也])|啥(?![都也])"
    r"|是否|([是有能会要对行好可用])[不没]\1|来着"
)
_LEAD_IN = lazy_pattern(
    r"(?:(?:i have |just )?(?:a |one |another )?(?:quick |more )?question|i forg[eo]t|i can't remember"
    r"|just curious|remind me"
    r"|我?(?:有|问)一?个问题|我?想?(?:问|请教)一下|我忘了|我不记得了)\W*"
)
# A question in form that sets a rule or brings news.
_TELLS = lazy_pattern(
    r"\b(?:from now on|going forward|in future|you (?:please )?(?:always|never|stop)"
    r"|(?:did you know|remember that|note that) (?:that )?(?:i|my|we|our))\b"
    r"|^(?:tell me|show me|explain)\b.{0,200}\b(?:before|whenever|always|every time|instead of)\b"
    r"|(?:^|[,你])(?:以后|今后|下次)(?:能|可|都|别|请)|从现在起|记住|记一下"
)
_REPORTED = lazy_pattern(r"不知道|不确定|无论|不管|决定|讨论|记录|知道了")
_CLAUSE_BREAK = lazy_pattern(r"[,;]|(?= (?:because|since|given that|now that|but) )| - |—")
_OWN_WORLD = lazy_pattern(
    r"^(?:(?:because|since|given that|given|now that|but|and|so|as|btw|also) )*"
    r"(?:(?:i|we)(?:'m|'ve|'re|'ll)? (?!(?:was |am |just )?(?:wonder|curious|forg[eo]t|ask|mean"
    r"|want to (?:know|ask)|have a (?:quick )?question"
    r"|not sure|(?:don't|do not|can't) (?:know|remember|recall|understand)))\w"
    r"|(?:my|our|the) .{1,60}\b(?:is|are|was|were|has|have|\w+s|\w+ed) |as an? )"
    r"|^(?:因为|由于|既然|但是?|不过|另外|对了)?(?:我"
    r"|咱)(?!们?(?:想问|想知道|问|想请教|忘|不记得|记不|不知道|不确定|不明白|有个问题|好奇))..."
    r"|^[^如假要若].{1,20}(?:是|用的|改成|已经).{2}"
)


def without_frames(text: str) -> str:
    return _FRAMED.sub("", text).strip()


def _as_request(sentence: str) -> str:
    request = _SOMEONE_FORGOT.sub("我…", _KEEP_IN_MIND.sub("…", fold(sentence).strip(" \t-*>")))
    return _ABOUT_WORK.sub("…", request)


def _wishes_not_to_be_kept(clause: str) -> bool:
    if not _KEEPING.search(clause) or _SPEAKERS_OWN_DEED.search(clause):
        return False
    rest, verbs = _KEEPING.subn(" ", clause)
    rest, pointers = _POINTER.subn(" ", rest)
    rest, negations = _NEGATION.subn(" ", rest)
    rest, wishes = _WISH.subn(" ", rest)
    is_wished = wishes or "别" in clause or clause.strip().startswith("never")
    return bool(verbs == negations == 1 and pointers and is_wished and _GRAMMAR.fullmatch(rest))


def _is_off_the_record(request: str) -> bool:
    if _OFF_THE_RECORD.search(request) or any(map(_wishes_not_to_be_kept, _REQUEST_BREAK.split(request))):
        return True
    return any(_NOT_TO_REMEMBER.search(asked[0]) for asked in _FORGET.finditer(request))


def is_off_the_record(text: str) -> bool:
    """Whether the text asks that what it says be not kept."""
    return any(_is_off_the_record(_as_request(sentence)) for sentence in sentences(text))


def asks_to_forget(text: str) -> bool:
    """Whether the text tells the assistant to forget something, or not to remember it."""
    return any(
        _FORGET.search(asked) or _is_off_the_record(asked) for asked in map(_as_request, sentences(text))
    )


def apart_from_forgetting(prompt: str) -> str:
    """The sentences that clearly have nothing to do with its request to forget. In doubt, there are none."""
    said = sentences(prompt)
    request = fold(" ".join(filter(asks_to_forget, said)))
    if is_off_the_record(prompt) or _POINTS_ELSEWHERE.search(request):
        return ""
    named, is_personal = _content(request), _FIRST_PERSON.search(request)

    def is_apart(sentence: str) -> bool:
        content = _content(sentence)
        # "I live in Elm Street" shares no word with "Forget my address".
        is_tied = _POINTS_ELSEWHERE.search(sentence) or (is_personal and _FIRST_PERSON.search(sentence))
        is_statement = len(content) >= _TERMS_OF_A_STATEMENT and not is_question(sentence)
        is_a_value = sentence[0].isdigit()
        return is_statement and named.isdisjoint(content) and not (is_tied or is_a_value)

    return " ".join(sentence for sentence in said if is_apart(fold(sentence)))


def _content(text: str) -> set[str]:
    return {term for term in terms(text) if not is_stop_term(term) and (len(term) > 1 or term.isascii())}


def asks_to_remember(text: str) -> bool:
    return bool(_REMEMBER.search(fold(text)))


def admits_ignorance(reply: str) -> bool:
    """Whether a reply only says that it does not know. Recalled later, it would deny what has been learnt since."""
    if len(reply) > _LONGEST_ADMISSION:
        return False
    spoken = [fold(sentence) for sentence in sentences(reply) if not is_chatter(sentence)]
    return any(map(_IGNORANCE.search, spoken)) and all(
        (_IGNORANCE.search(sentence) and not _GOES_ON.search(sentence))
        or _INVITATION.search(sentence)
        or is_question(sentence)
        for sentence in spoken
    )


def is_only_question(text: str) -> bool:
    """Whether the text asks something and states nothing: "我对花生过敏，能吃这个吗" does both."""
    spoken = [fold(sentence).strip() for sentence in sentences(text) if not is_chatter(sentence)]
    asked = [sentence for sentence in spoken if is_question(sentence)]
    told = (sentence for sentence in spoken if not is_question(sentence))
    return bool(asked) and all(map(_LEAD_IN.fullmatch, told)) and not any(map(_also_states, asked))


def is_question(sentence: str) -> bool:
    """By the form of one folded sentence, whatever else it says."""
    return bool(
        _QUESTION.search(sentence) or (_ASKING_WORD.search(sentence) and not _REPORTED.search(sentence))
    )


def _also_states(question: str) -> bool:
    if _TELLS.search(question):
        return True
    clauses = [clause.strip() for clause in _CLAUSE_BREAK.split(question)]
    if len(clauses) == 1:
        return False
    # The question mark belongs to the last clause only if no earlier one asks.
    if any(map(is_question, clauses[:-1])) and question.isascii():
        clauses[-1] = clauses[-1].rstrip("?")
    return any(_OWN_WORLD.search(clause) and not is_question(clause) for clause in clauses)
