"""`/memory` in a conversation."""

from memloft.api.keeping import require_owner
from memloft.api.status import take_status
from memloft.errors import InputError
from memloft.memories import conversations
from memloft.runtime.engine import Engine
from memloft.settings.roles import Caller, Role
from memloft.text.fold import fold

_SWITCHES = {"on": True, "off": False, "开": True, "开启": True, "关": False, "关闭": False}
RECALLS_SHOWN = 10


def run_command(engine: Engine, caller: Caller, typed: str) -> str:
    word, session = fold(typed).strip(), caller.parent or caller.session or ""
    if word in ("", "status", "状态"):
        return _state(engine, caller, session)
    if word not in _SWITCHES:
        raise InputError("Use /memory for the state, or /memory off and /memory on for this conversation.")
    require_owner(engine, caller)
    with engine.store.write() as db:
        conversations.set_capture(db, session, _SWITCHES[word])
    if _SWITCHES[word]:
        return _state(engine, caller, session)
    return "Nothing more is kept from this conversation until /memory on. Recall goes on."


def _state(engine: Engine, caller: Caller, session: str) -> str:
    role = engine.role_of(caller)
    with engine.store.read() as db:
        reason = conversations.why_nothing_is_kept(db, caller, role, engine.settings)
        recalled = conversations.recalled_in(db, session, RECALLS_SHOWN)
    lines = [
        f"Role: {role}" + ("" if role is Role.OWNER else ", who sees only public notes"),
        f"Capture: off, because {reason}" if reason else "Capture: on (/memory off stops it here)",
    ]
    if role is not Role.OWNER:
        return "\n".join(lines)
    status = take_status(engine)
    counts, model = status.counts, status.model
    lines += [
        f"Store: {counts.memories:,} memories, {counts.files:,} notes in {len(status.folders)} folders",
        f"Model: {model.name} ({model.state})"
        if model.name
        else "Model: none (`memloft model use multilingual`)",
        *(f"Problem: {problem}" for problem in status.problems),
        "Recalled here:" if recalled else "Nothing has been recalled here.",
    ]
    lines += [
        f"- {place}" if place else f"- #{uid} {' '.join(text.split())[:80]}" for place, uid, text in recalled
    ]
    return "\n".join(lines)
