"""`/memory` in a conversation."""

from memloft import Conversation, InputError, Memloft
from memloft.doors.slash_rules import run_rule_command
from memloft.messages import say
from memloft.text.fold import fold

_SWITCHES = {"on": True, "off": False, "开": True, "开启": True, "关": False, "关闭": False}


def run_command(loft: Memloft, conversation: Conversation, typed: str) -> str:
    if (answer := run_rule_command(loft, conversation, typed)) is not None:
        return answer
    word = fold(typed).strip()
    if word in ("", "status", "状态"):
        return _state(loft, conversation)
    if word not in _SWITCHES:
        raise InputError(say("doors.slash_usage"))
    conversation.set_capture(_SWITCHES[word])
    if _SWITCHES[word]:
        return _state(loft, conversation)
    return "Nothing more is kept from this conversation until /memory on. Recall goes on."


def _state(loft: Memloft, conversation: Conversation) -> str:
    role, state = conversation.role, conversation.state()
    reason, recalled = state.why_nothing_is_kept, state.recalled
    lines = [
        f"Role: {role}" + ("" if role == "owner" else ", who sees only public notes"),
        f"Capture: off, because {reason}" if reason else "Capture: on (/memory off stops it here)",
    ]
    if role != "owner":
        return "\n".join(lines)
    status = loft.status()
    counts, model = status.counts, status.model
    lines += [
        f"Store: {counts.memories:,} memories, {counts.files:,} notes in {len(status.folders)} folders",
        f"Model: {model.name} ({model.state})"
        if model.name
        else "Model: none (`memloft model use multilingual`)",
        *(f"Problem: {problem}" for problem in status.problems),
        *([f"Reminder: {status.key_reminder}"] if status.key_reminder else []),
        "Recalled here:" if recalled else "Nothing has been recalled here.",
    ]
    lines += [
        f"- {item.place}" if item.place else f"- #{item.id} {' '.join((item.text or '').split())[:80]}"
        for item in recalled
    ]
    return "\n".join(lines)
