"""`/memory rule` and its kin. They answer in the language in which they were typed."""

import re

from memloft import Conversation, InputError, Memloft
from memloft.messages import say, worded
from memloft.results import Placed, Saved
from memloft.text.fold import fold, language_of

SUGGESTIONS_SHOWN = 5
_VERBS = {
    "rules": "list", "rule": "project", "global rule": "global",
    "drop": "drop", "accept": "accept", "dismiss": "dismiss",
    "规则": "project", "全局规则": "global", "撤销": "drop", "采纳": "accept", "忽略": "dismiss",
}  # fmt: skip
_TYPED = re.compile(r"\s*((?:global\s+)?[^\s:：]+)[\s:：]*(.*)", re.DOTALL | re.IGNORECASE)


def run_rule_command(loft: Memloft, conversation: Conversation, typed: str) -> str | None:
    """None if it is not about rules."""
    parts = _TYPED.fullmatch(typed)
    verb = _VERBS.get(" ".join(fold(parts[1]).split())) if parts else None
    if parts is None or verb is None:
        return None
    conversation.require_owner(say("action.use_rules"))
    lines = _answer(loft, conversation, verb, parts[2].strip())
    return "\n".join(worded(lines, language_of(parts[1])))


def _answer(loft: Memloft, conversation: Conversation, verb: str, rest: str) -> list[str]:
    if not rest and verb in ("list", "project", "global"):
        return _listed(loft, conversation)
    if not rest or verb == "list":
        raise InputError(say("doors.slash_usage"))
    if verb == "drop":
        dropped = loft.rules.drop(rest)
        turns = [say("rules.turn_blocked", id=turn.id) for turn in dropped.turns]
        return [say("rules.dropped", id=dropped.id, text=dropped.text), *turns]
    if verb == "dismiss":
        return [say("rules.dismissed", id=loft.rules.dismiss(rest).id)]
    if verb == "accept":
        return _placed(loft.rules.accept(rest))
    return _placed(conversation.save(rest, rule="global" if verb == "global" else "project"))


def _scope(project: str | None) -> str:
    return project or say("rules.all_projects")


def _placed(rule: Placed | Saved) -> list[str]:
    return [
        say("rules.placed", id=rule.id, scope=_scope(rule.project), text=rule.text),
        *(say("rules.left_out", id=left.id, text=left.text) for left in rule.left_out),
    ]


def _listed(loft: Memloft, conversation: Conversation) -> list[str]:
    place = {"project": None if conversation.cwd else "*", "cwd": conversation.cwd}
    standing, suggested = loft.rules.list(**place), loft.rules.suggestions(**place)
    lines = [say("rules.listed") if standing else say("rules.none")]
    for rule in standing:
        line = say("rules.line", id=rule.id, scope=_scope(rule.project), text=" ".join(rule.text.split()))
        if rule.state == "briefed":
            lines.append(line)
        else:
            lines.append(say("rules.no_room" if rule.state == "no-room" else "rules.blocked", line=line))
    if suggested:
        lines.append(say("rules.suggested", count=len(suggested)))
    return lines + [
        say("rules.line", id=each.id, scope=_scope(each.project), text=" ".join(each.text.split()))
        for each in suggested[:SUGGESTIONS_SHOWN]
    ]
