"""Which category of memory a query is after."""

import re
from typing import NamedTuple

from memloft.text.stop_words import is_stop_term, straddles_words
from memloft.text.terms import lookup_terms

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


# With this many other terms, a query is about something, and a category only tips the balance.
_BARE_QUERY_TERMS = 2


class Intent(NamedTuple):
    category: str
    is_the_whole_query: bool
    """As in "what do I like?" or "my plans", which every memory of the category answers."""


def intent_of(folded: str) -> Intent | None:
    for column in (0, 1):
        for category, cues in _CUES.items():
            if re.search(cues[column], folded):
                rest = [term for term in lookup_terms(re.sub(cues[column], " ", folded)) if _has_topic(term)]
                return Intent(category, len(rest) < _BARE_QUERY_TERMS)
    return None


def _has_topic(term: str) -> bool:
    return not is_stop_term(term) and not straddles_words(term)
