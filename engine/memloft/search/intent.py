"""Which category of memory a query is after."""

import re
from typing import NamedTuple

# The category's own names, then words that only hint at it. Queries are folded, so Simplified is enough.
_CUES = {
    "preference": (
        r"\bpreferences?\b|偏好",
        r"\b(?:prefer|favou?rite|usually|i like|habits?)\b|喜欢|习惯|爱好|讨厌",
    ),
    "plan": (r"\bplans?\b|计划", r"\b(?:deadline|schedule[d]?|upcoming|to-?do|due)\b|打算|安排|截止|待办"),
    "person": (r"\bpeople\b|人物", r"\b(?:who|whom|whose|contact)\b|谁|联系人"),
    "environment": (
        r"\benvironment\b|环境",
        r"\b(?:ports?|paths?|installed|machine|version)\b|端口|路径|版本|电脑",
    ),
    "project": (r"\bprojects?\b|项目", r"\b(?:repo|repository|codebase)\b|仓库"),
    "fact": (r"\bfacts?\b|事实", r"(?!)"),
    "conversation": (
        r"\bconversations?\b|对话",
        r"\b(?:we (?:talked|discussed)|you said)\b|聊过|说过|讨论过",
    ),
}


class Intent(NamedTuple):
    category: str
    named: str | None  # the word, when the query names the category itself


def intent_of(folded: str) -> Intent | None:
    for category, (name, _) in _CUES.items():
        if match := re.search(name, folded):
            return Intent(category, match.group())
    return next(
        (Intent(category, None) for category, (_, hint) in _CUES.items() if re.search(hint, folded)), None
    )
