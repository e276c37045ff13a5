"""Orders about the work in hand, and replies that only report them done. Whatever is in doubt is neither."""

from memloft.text.chatter import is_chatter
from memloft.text.fold import fold
from memloft.text.patterns import lazy_pattern

_LONGEST_ORDER = 100
_LONGEST_REPORT = 160
_CLAUSE_BREAK = lazy_pattern(r"[,;!?。\n—]|\.(?!\w)")
_RECEIPT = lazy_pattern(r": ?(?=`?[0-9a-f]{7,40}\b|\d+ passed)|\(\d+ ?(?:个|tests|passed|/\d+)\)")
_CODE = lazy_pattern(r"`(?![\d.:]+`)[^`\n]*`")

# A rule, a reason, a means or a new value is of use after the work is done.
_LASTING = lazy_pattern(
    r"\b(?:always|never|from now|going forward|in future|every|each|whenever|when|if|unless|until|before|after"
    r"|because|since|so|due|caused?|by|but|however|instead|rather|only|must|should|not|don't|prefer|remember"
    r"|decided|default|using|via|with(?! (?:the )?message| no )|my|our|we|which|turns out|found|needs?|requires?"
    r"|in (?:english|chinese)|(?:to|at|on) (?:port |version |v)?\d\w*|tomorrow|\w{3,6}days?|daily|nightly|weekly)"
    r"(?![a-z])|://|\b(?:mov|renam)ed? .{0,60}\bto (?!code|\S*[_/.])|^(?:fix|update) for\b|\b(?:your|was|were)\b"
    r"|\bin (?:jan|feb|march|april|may|june|july|aug|sept|oct|nov|dec)|改名|重命名[为成](?! ?code)"
    r"|以后|今后|从现在|下次|每|总是|一律|永远|始终|一直|默认|记住|记得|决定|统一|必须|应该|不要|别|不能|只|之[前后]"
    r"|时候|如果|因为|由于|原因|根因|导致|所以|避免|防止|否则|但|不过|发现|原来|需要|(?<![调引复没无])用(?![例户])|通过.{2}"
    r"|我们|我的|[中英]文|明天|周[一二三四五六日]|[成为到] ?v?\d"
)
_STATES = lazy_pattern(
    r"\b(?:is|are|was|were|has|have|had|takes|took|uses|lives|runs|goes|fails|failed|i)\b|:"
    r"|[是在都]|(?<![帮给])我|(?<![删改])了$|了(?!吧?$)"
)
_ORDER = lazy_pattern(
    r"(?:(?:ok|okay|yes|great|good|now|then|and|also|just|please|pls|let's|go ahead and|(?:can|could) you) )*"
    r"(?:(?:add|fix|remove|delete|rename|re-?run|rebuild|refactor|revert|undo|redo|simplify|reformat|tidy"
    r"|clean up|finish|implement|extract|apply)\b"
    r"|(?:run|commit|push|pull|merge|rebase|build|test|lint|format|deploy|restart|start|stop|update|install|write"
    r"|open|close|check|try|retry|move|split|sort|stage|squash|ship|amend|bump|do|make|create|continue)"
    r"(?:$| (?:it|this|that|these|those|them|the|an?|all|again|everything|now|please|and|to|tests|lint)\b))"
)
_DEED_ZH = (
    r"(?:提交|推送|推|合并|运行|执行|跑|测试?|构建|编译|打包|部署|重启|格式化|重构|重命名|改名|修复|修改|修|改|添加|加|补充?"
    r"|删除?|去掉|移除|撤销|回滚|更新|安装|整理|清理|优化|简化|检查|写|实现|完成|创建|新建|拆分|提取|处理|commit|push)"
)
_ORDER_ZH = lazy_pattern(
    r"(?:好的?|行|那|请|麻烦你?|帮我|帮忙|现在|先|再|重新|然后|接着|继续|顺便|直接| )*"
    rf"(?:[把给].{{1,30}}?{_DEED_ZH}"
    rf"|{_DEED_ZH} ?(?:$|[吧下个上掉这那]|一[下遍次个]|剩[下余]|(?:单元)?(?:测试|单测|代码|注释|依赖)吧?$))"
)
_DONE = (
    r"(?:added|removed|deleted|renamed|committed|pushed|pulled|merged|rebased|(?:re)?built|(?:re)?formatted|updated"
    r"|refactored|reverted|restarted|deployed|installed|created|applied|moved|extracted|simplified|cleaned|sorted"
    r"|staged|squashed|amended|finished|completed|implemented|(?:re-?)?ran|wrote|written|done|tidied|split)"
)
_SO_FAR = r"(?: (?:now|again|successfully|cleanly|too))*"
_REPORT = lazy_pattern(
    rf"(?:and |then )?(?:i(?:'ve| have)? )?(?:also |just |successfully )?{_DONE}\b(?!.*(?::|\b(?:is|are|was|were)\b)).*"
    rf"|(?:[\w./']+ ){{1,4}}?(?:(?:is|are|has|have|been|now) )*(?:{_DONE}|fixed){_SO_FAR}"
    r"|(?:i(?:'ve| have)? )?fixed(?: (?:it|that|both|them|the(?: \w+)? (?:typo|test|error|warning|bug|import)s?)"
    r"(?: in \S+)?)?"
    r"|(?:and )?(?:(?:all|the|\d+|unit|new) )*(?:(?:tests?|checks?|build|lint(?:er)?|ci|suite|everything) )?"
    r"(?:(?:is|are|still|now|all) )*(?:pass(?:e[sd]|ing)?|succeed(?:s|ed)|green|clean)"
    rf"{_SO_FAR}(?: in [\d.]+ ?m?s)?"
    r"|(?:no|0) (?:\w+ )?(?:errors|warnings|failures|failed|issues)|\d+ files? changed"
    rf"|(?:我?已经?|都)(?:成功|全部|重新|帮你|[为给把将在].{{1,30}}?)?{_DEED_ZH}[^:是]*"
    rf"|[^:是]{{0,16}}(?:已经?(?:全部)?{_DEED_ZH}(?:[好完]|完[成毕])?了?|{_DEED_ZH}(?:[好完上掉]了|完[成毕]了?|成功了?))"
    r"|(?:全部|所有)? ?(?:\d+ ?[个项条])?(?:单元)?(?:测试|用例|检查|单测|构建|编译)*(?:全部|全|都|均|已|也)*通过了?"
    r"|(?:提交号|哈希|commit)[是为: ]*(?:code|[0-9a-f]{7,40})|没有(?:报错|错误|警告)"
)


def is_routine_order(prompt: str) -> bool:
    clauses = _clauses(prompt, _LONGEST_ORDER)
    return bool(clauses) and all(
        (_ORDER.match(clause) or _ORDER_ZH.match(clause)) and not _STATES.search(clause) for clause in clauses
    )


def only_reports_done(reply: str) -> bool:
    if len(reply) > _LONGEST_REPORT:
        return False
    clauses = _clauses(_RECEIPT.sub(" ", fold(reply)), _LONGEST_REPORT)
    return bool(clauses) and all(map(_REPORT.fullmatch, clauses))


def _clauses(text: str, longest: int) -> list[str]:
    """Those that are not chatter; none at all if the text is long or says something lasting."""
    if len(text) > longest:
        return []
    parts = (
        part.strip(" *-✅") for part in _CLAUSE_BREAK.split(_CODE.sub("code", fold(text)).replace("`", ""))
    )
    spoken = [part for part in parts if not is_chatter(part)]
    return [] if any(map(_LASTING.search, spoken)) else spoken
