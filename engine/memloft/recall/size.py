"""Keep a recall within what its host will pass on whole."""

from dataclasses import replace

from msgspec import structs

from memloft.search.searcher import Situation

_STEP = 0.8


def with_less_room(situation: Situation, chars_used: int) -> Situation:
    """Choosing again with smaller budgets, rather than cutting the text, keeps the log true to what was shown."""
    settings = situation.settings
    recall, memory, briefing = settings.recall, settings.memory, settings.briefing

    def less(budget: int) -> int:
        return int(min(budget, chars_used) * _STEP)

    smaller = structs.replace(
        settings,
        recall=structs.replace(
            recall, budget_chars=less(recall.budget_chars), timeline_chars=less(recall.timeline_chars)
        ),
        memory=structs.replace(memory, budget_chars=less(memory.budget_chars)),
        briefing=structs.replace(briefing, budget_chars=less(briefing.budget_chars)),
    )
    return replace(situation, settings=smaller)
