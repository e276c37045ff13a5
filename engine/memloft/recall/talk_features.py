"""What the gate asks about the conversation, once it knows how well a hit fits the prompt's words."""

import math
import re

from memloft.recall.context import Context
from memloft.recall.sequels import telling_terms
from memloft.search.evidence import Analysis, Evidence, analysis_of
from memloft.search.plan import Plan
from memloft.search.searcher import Found
from memloft.text.stop_words import is_stop_term

FITS_THE_WORDS = "fits the prompt's words"
ALREADY_SAID = "its words are in the conversation already"
SAME_PROMPT = 0.8
_ASKS = re.compile(
    r"\?|\b(?:(?:wh(?:at|o|ere|en|y|ich)|how)s?|remind|(?:give|tell) me|gimme|paste)\b"
    r"|[吗呢啥哪谁咋]|什么|多[少久]|怎么|[给发]我"
)
_WANTS_A_COMMAND = re.compile(r"\bcomm?ands?\b|\bflags\b|one.liner|\bhow (?:do )?i\b|命令|指令|参数")
_COMMAND = re.compile(r"\bcommand|\bflags\b|one.liner|\bhow do i\b|命令|指令|参数")
_COMMAND = re.compile(r"```|`[^`\n]+ -[^`\n]+`")
_SPECIFIC = re.compile(r"`[^`]+`|\d+(?:\.\d+)*|\w+[_/.]\w+")
REUSED = (
    "asks to recall", "asks for a particular", "asks for general knowledge", "points at the work in hand",
    "orders an edit", "orders something new", "shares rare words", "covers a sentence", "covers the query's terms",
    "unlikely by chance", "is the best hit", "stands out", "the store lacks a word", "shares one rare word",
    "speaks of the user",
)  # fmt: skip


def asks_something(plan: Plan) -> bool:
    return bool(_ASKS.search(plan.folded))


def wants_a_command(plan: Plan) -> bool:
    return bool(_WANTS_A_COMMAND.search(plan.folded))


def has_a_command(evidence: Evidence) -> bool:
    return evidence.candidate.memory is not None and bool(_COMMAND.search(evidence.candidate.text))


def is_a_stock_prompt(context: Context, found: Found, ranked: list[Evidence]) -> bool:
    """One that keeps the work going, such as "retry", comes in many conversations and is about none of them."""
    repeats = [e.candidate.memory for e in ranked[:8] if _repeats_its_prompt(found, e) >= SAME_PROMPT]
    times = sum(len(memory.origins) for memory in repeats if memory)
    return not context.is_opening and times >= (2 if asks_something(found.plan) else 1)


def is_a_turn_with_an_agent(evidence: Evidence) -> bool:
    """As opposed to a note, a saved fact or talk between people, whose words say well enough what they are about."""
    memory = evidence.candidate.memory
    return bool(memory and memory.kind == "captured" and not memory.speaker)


def share_already_said(context: Context, evidence: Evidence) -> float:
    """How much of the match rests on words that the conversation has been using anyway."""
    return _share_in(analysis_of("\n".join(context.said_so_far)), evidence)


def talk_features(
    context: Context, found: Found, evidence: Evidence, word_features: dict[str, float], fit: float
) -> dict[str, float]:
    """`fit` is how many logits the hit's words alone put it above their threshold."""
    memory = evidence.candidate.memory
    is_own = bool(memory and memory.project_key and memory.project_key == context.project_key)
    is_later = not context.is_opening
    asks = float(asks_something(found.plan))
    return {name: word_features[name] for name in REUSED} | {
        FITS_THE_WORDS: max(-7.0, min(fit, 1.5)),
        "opens the conversation": float(context.is_opening),
        "comes late in the conversation": math.log1p(min(context.prompts_so_far, 12)),
        ALREADY_SAID: share_already_said(context, evidence),
        "asks something": asks,
        "is a long prompt": math.log1p(len(found.plan.weights) / 10),
        "is from this project": float(is_own),
        "is from outside any project, like the prompt": float(
            bool(
                memory
                and not memory.project_key
                and not context.is_in_a_project
                and len(context.project_names) > 0
            )
        ),
        "opens a conversation in its project": float(is_own and context.is_opening),
        "asks something, later on": asks * is_later,
        "repeats an old prompt, later on": _repeats_its_prompt(found, evidence) * is_later,
        "has the command that is asked for": float(
            bool(wants_a_command(found.plan) and has_a_command(evidence))
        ),
        "shares a word with its reply": _share_in(
            analysis_of(memory.reply) if memory and memory.reply else evidence.body, evidence
        ),
        "says something that lasts": float(not memory or memory.category != "conversation"),
        "holds particulars": math.log1p(min(len(_SPECIFIC.findall(evidence.candidate.text)), 8)),
    }


def _repeats_its_prompt(found: Found, evidence: Evidence) -> float:
    """People give the same orders day after day, and the old one's reply is of no use to the new."""
    memory = evidence.candidate.memory
    if not memory or not memory.prompt:
        return 0.0
    then, now = telling_terms(memory.prompt), telling_terms(found.plan.text)
    return len(then & now) / (len(then | now) or 1)


def _share_in(text: Analysis, evidence: Evidence) -> float:
    matched = {term: worth for term, worth in evidence.matched.items() if not is_stop_term(term)}
    return sum(worth for term, worth in matched.items() if term in text) / (sum(matched.values()) or 1)
