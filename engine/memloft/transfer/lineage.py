"""Which memory each earlier version belongs to."""

from collections.abc import Mapping

from memloft.errors import InputError


def current_ids(successors: Mapping[str, str | None]) -> dict[str, str]:
    """For each id, the one at the end of its chain of replacements, which may lie outside the mapping."""
    ends: dict[str, str] = {}
    for start in successors:
        chain: set[str] = set()
        uid = start
        while uid not in ends and (successor := successors.get(uid)):
            if uid in chain:
                raise InputError(f"The history of #{uid} runs in a circle. Correct its `replacedBy`.")
            chain.add(uid)
            uid = successor
        ends |= dict.fromkeys([start, *chain], ends.get(uid, uid))
    return ends
