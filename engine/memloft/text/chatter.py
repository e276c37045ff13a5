"""Pleasantries, which say nothing about anything."""

import re

from memloft.text.fold import fold

_CHATTER_EN = r"""
    thanks?(?:\ you)?(?:\ (?:so|very)\ much|\ a\ (?:lot|ton|bunch)|\ again)?
        (?:\ for\ (?:the|your|all\ the)\ (?:help|answer|explanation|info|time)|\ for\ (?:that|this|helping))?
    |many\ thanks|thx|tks|ty|cheers|(?:much\ |i\ )?appreciated?(?:\ it)?|you're\ welcome|my\ pleasure
    |any\ ?time
    |no\ (?:problem|worries|need)|np|not\ (?:now|yet|really)|never\ ?mind|nvm|forget\ (?:about\ )?it
    |of\ course
    |o+k+(?:ay|ey)?|kk?|sure(?:\ thing)?|al+\ ?right|all\ (?:good|done|set)|ye(?:s+|ah|p|a)|yup|y
    |no+(?:pe)?|nah|n
    |(?:that's|that\ is|this\ is|it's|sounds|looks|very|really|you're|you\ are)
        \ (?:good|great|fine|right|perfect|helpful|nice|cool|awesome|all|it|correct)(?:\ to\ me
        |\ for\ (?:now|today))?
    |good\ (?:morning|afternoon|evening|night|job|work|idea|point|question|luck|to\ know)
    |(?:great|nice)\ (?:job|work|one|question)
    |(?:that|it|this)\ (?:works|worked|helps|helped|makes\ sense)(?:\ now)?|makes\ sense|well\ done|works
    |good|great|nice|cool|fine|perfect|awesome|excellent|amazing|right|correct|exactly|agreed|done|lgtm
    |certainly|absolutely
    |got\ it|gotcha|i\ see|(?:i\ )?underst(?:an|oo)d|noted|saved|remembered|will\ do|roger(?:\ that)?|sorry|my\ bad|oops
    |continue|go\ (?:on|ahead|for\ it)|keep\ going|carry\ on|proceed|next(?:\ one|\ step)?|do\ (?:it|that)
    |let's\ (?:go|do\ it)
    |try\ again|retry|again|more|stop|wait|hold\ on|one\ (?:sec|moment)|please|pls|just|then|and|so|now|well
    |h(?:i+|ello+|ey+)(?:\ there)?|yo|morning|how\ are\ you(?:\ doing)?(?:\ today)?|what's\ up|are\ you\ there
    |(?:good)?bye|see\ (?:you|ya)(?:\ later|\ tomorrow)?
    |have\ a\ (?:good|nice|great)\ (?:day|one|night|weekend)
    |lol|(?:ha|he){2,}h?|h+m+|u+[hm]+|o+h+|a+h+|wow|\+1
    |(?:i'm\ )?(?:glad|happy)\ (?:to\ help|i\ could\ help|(?:it|that)\ (?:helped|works|worked))
    |(?:i\ )?hope\ (?:this|that|it)\ helps
    |i(?:'ll|\ will)\ (?:remember|keep)\ (?:that|this|it)(?:\ in\ mind)?
"""
_CHATTER_ZH = r"""
    (?:非常|十分|太|万分)?(?:谢谢|感谢|多谢|谢)[你您]?(?:的(?:帮助|帮忙|解答|回答))?|辛苦[你您]?
    |麻烦[你您]?|拜托|不客气|不用谢|不用|别客气
    |没(?:问题|关系|事|错|毛病|有)|不好意思|抱歉|对不起|算了|就这样|先这样|就这么办|原来如此|有道理|不错
    |厉害|完美|漂亮|可以|同意|确认|确定
    |[你您]好|大家好|早上好|上午好|中午好|下午好|晚上好|早安|午安|晚安|早|嗨|哈[喽啰罗]|在[吗么不]|再见
    |拜拜|掰掰|回头见|明天见|回聊
    |我?(?:明白|知道|了解|清楚|懂|记住|记下)|已经?(?:记住|记下|保存|记录)|收到|晓得|搞定|继续|接着[说来写做]?|下一[步个]|开始
    |再试一?[次下]|再来一?次?|重试|然后|稍等|等一?下|等等|停
    |很高兴(?:能|可以)?帮到?[你您]|希望(?:这|这些|以上)?(?:对[你您]有所?帮助|能帮到?[你您])|当然|试试
    |我试试|你说得对|说得对
    |[太真很挺](?:好|棒|赞|厉害)|[好行对是不嗯恩哦噢喔哈呵嘿嘻啊呀吧呢啦了的滴嘞哒哇唉额呃嘛那请棒赞牛]
    |6{3,}|3q
    |你?接着弄|[照按]你说的[做来办]|我先?看看|再想想
"""
_CHATTER = re.compile(rf"(?:(?:{_CHATTER_EN})(?![a-z0-9'])|{_CHATTER_ZH})\ ?", re.VERBOSE)
_OFFER = re.compile(
    r"(?:(?:please |just )?let me know (?:if|when|how|what)|feel free to|is there anything else|anything else"
    r"|(?:how|what) (?:else )?(?:can|may) i (?:help|assist|do)"
    r"|if you (?:have|need) any(?:thing| other| more| further| questions))"
    r"[a-z' ]{0,70}"
    r"|(?:请问)?(?:还有|有)(?:什么|其他|别的|其它)[^\W\d]{0,12}[吗么呢的]"
    r"|(?:如果|如|若)?[你您]?(?:还|还有|有|需要)[^a-z\d]{0,20}(?:随时|告诉我)[^\W\d]{0,8}"
    r"|(?:请|欢迎)?随时[^\W\d]{0,8}"
)
_NOT_SPEECH = re.compile(r"(?:[^\w'+]|_)+")
_LONGEST_CHATTER = 200


def is_chatter(text: str) -> bool:
    """Whether the text is only thanks, assent, greeting, "go on" or an offer of more help."""
    if len(text) > _LONGEST_CHATTER:
        return not any(map(str.isalnum, text))
    return all(map(_is_pleasantry, re.split(r"[.!?。\n]", fold(text))))


def _is_pleasantry(sentence: str) -> bool:
    speech = _NOT_SPEECH.sub(" ", sentence).strip(" '")
    # Where phrases can end: tried from each place once, so that no split is missed and none repeated.
    reached = {0}
    for place in range(len(speech)):
        if place not in reached:
            continue
        if _OFFER.fullmatch(speech, place):
            return True
        stops = (end for end in range(place + 1, min(place + 48, len(speech)) + 1) if _may_end(speech, end))
        if _CHATTER.match(speech, place):
            reached.update(end for end in stops if _CHATTER.fullmatch(speech, place, end))
    return len(speech) in reached


def _may_end(speech: str, end: int) -> bool:
    return (
        end == len(speech)
        or not (speech[end - 1].isascii() and speech[end].isascii())
        or speech[end - 1] == " "
    )
