"""Stage 3, second half: one score for each candidate. The two modes are two weightings of the same steps."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from memloft.memories.memory import STARTING_IMPORTANCE, StoredMemory
from memloft.messages import say
from memloft.search.candidates import Candidate
from memloft.search.evidence import Evidence, weigh
from memloft.search.plan import Plan
from memloft.settings.settings import SearchSettings, Settings
from memloft.store.connection import Row
from memloft.text.fold import fold
from memloft.text.terms import terms

if TYPE_CHECKING:
    from memloft.embeddings.space import VectorSpace


@dataclass(frozen=True)
class Weighting:
    """Keywords count 1. Everything else is relative to the best keyword match."""

    model: float
    hashed: float
    category: float
    coverage: float = 0.0
    phrase: float = 0.0
    context: float = 0.0
    date: float = 0.0
    speaker: float = 0.0
    diversity: float = 0.0
    margin: float = 0.0
    """A recall leaves out what scores below this share of its best hit."""


WEIGHTINGS = {
    "hybrid": Weighting(
        model=0.9, hashed=0.05, category=0.08, coverage=0.5, phrase=0.15,
        context=1.0, date=1.5, speaker=0.35, diversity=0.3, margin=0.55,
    ),
    "classic": Weighting(model=0.9, hashed=0.25, category=0.1),
}  # fmt: skip

# Shares of a nearby turn's score, by how many turns later it came, and of the conversation's best.
TURN_SHARES = {-1: 0.4, 1: 0.2, -2: 0.15, 2: 0.15}
CONVERSATION_SHARE = 0.5
NAMED_WEIGHT = 0.4
LINKS_WEIGHT, OWN_LETTERS = 0.75, 8
COPY_WEIGHT = 0.6
SAVED_WEIGHT = 1.25
QUESTION_WEIGHT = 0.8
SAME_PROJECT_WEIGHT = 1.08
DATE_HALVING_DAYS = 2
# Below this a model sees no likeness, and a text needs a shared word to count at all.
LEAST_SIMILARITY = 0.2
# Keywords that cover less of a short query than this are weak, even when nothing matches better.
GOOD_MATCH = 0.6
GOOD_MATCH_TERMS = 8
ALIKE_FROM = 0.65
DIVERSIFIED = 12

_LINKS = re.compile(r"\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\]\([^()]*+\)|^\w++::", re.MULTILINE)
_LETTER = re.compile(r"[^\W\d]")
_LEVEL_FILE = re.compile(r"(?:^|[/.])(?:public|personal|secret)\.(?:md|markdown|mdx)$", re.IGNORECASE)


def rank(
    plan: Plan,
    candidates: list[Candidate],
    settings: Settings,
    space: "VectorSpace | None",
    project_key: str | None,
) -> list[Evidence]:
    """Every candidate, best first. One with no real match has a score of 0."""
    weighting = WEIGHTINGS[settings.recall.mode]
    pool = [weigh(plan, candidate) for candidate in candidates]
    _score_matches(plan, pool, weighting, space)
    _add_context(pool, weighting)
    for evidence in pool:
        _boost(plan, evidence, weighting, settings.search, project_key)
    pool.sort(key=_order)
    return _exact_first(plan, _diversified(_without_twins(pool), weighting))


def _exact_first(plan: Plan, pool: list[Evidence]) -> list[Evidence]:
    """A phrase lifts a text above all that lack it. A marked word lifts it by its share of the query."""
    if not any(evidence.exact for evidence in pool):
        return pool
    best = max(evidence.score for evidence in pool)
    for evidence in pool:
        for part in evidence.exact:
            own = sum(plan.weights.get(term, 0) for term in set(terms(part.text)))
            evidence.score += best * (1 if part.is_phrase else own / plan.total_weight)
            evidence.boosts.append(say("reason.exact", text=part.text))
    return sorted(pool, key=_order)


def _order(evidence: Evidence) -> tuple[float, float]:
    memory = evidence.candidate.memory
    return -round(evidence.score, 6), -memory.time if memory else 0.0


def _score_matches(
    plan: Plan, pool: list[Evidence], weighting: Weighting, space: "VectorSpace | None"
) -> None:
    good_match = GOOD_MATCH * sum(sorted(plan.weights.values())[-GOOD_MATCH_TERMS:])
    best_bm25 = max([good_match, 1e-9, *(evidence.bm25 for evidence in pool)])
    has_model = space is not None and not space.is_hashed
    for evidence in pool:
        cosine = evidence.candidate.cosine
        evidence.similarity = max(space.similarity(cosine), 0.0) if space and cosine is not None else 0.0
    best_similarity = max([0.5, *(evidence.similarity for evidence in pool)]) if has_model else 1.0
    for evidence in pool:
        memory = evidence.candidate.memory
        in_category = bool(memory and plan.intent and memory.category == plan.intent.category)
        is_asked_for = in_category and plan.intent is not None and plan.intent.is_the_whole_query
        if not (
            evidence.holds_a_word() or is_asked_for or (has_model and evidence.similarity >= LEAST_SIMILARITY)
        ):
            continue
        evidence.score = (
            evidence.bm25 / best_bm25
            + (weighting.model if has_model else weighting.hashed) * evidence.similarity / best_similarity
            + weighting.coverage * evidence.coverage
            + weighting.phrase * evidence.phrase
            + weighting.category * in_category
        )
        if memory and in_category:
            evidence.boosts.append(
                say("reason.in_category", category=say(f"category_name.{memory.category}"))
            )


def _add_context(pool: list[Evidence], weighting: Weighting) -> None:
    """An answer often shares no word with the question that the turn before it asked."""
    conversations: dict[str, dict[int, Evidence]] = defaultdict(dict)
    for evidence in pool:
        memory = evidence.candidate.memory
        if weighting.context and memory and memory.session and memory.position is not None:
            conversations[memory.session][memory.position] = evidence
    gains = []
    for turns in conversations.values():
        best = max(evidence.score for evidence in turns.values())
        for position, evidence in turns.items():
            shares = {
                at: share * turns[position + at].score
                for at, share in TURN_SHARES.items()
                if position + at in turns
            }
            # Between people an answer is its own turn. An episode already holds its reply, and seldom needs another.
            if evidence.score or (evidence.candidate.memory and evidence.candidate.memory.speaker):
                near, shared = sum(shares.values()), CONVERSATION_SHARE * best
            else:
                near, shared = shares.get(-1, 0.0) + shares.get(1, 0.0), 0.0
            if near or evidence.score:
                gains.append((evidence, evidence.score + weighting.context * (near + shared)))
            if near > evidence.score / 2:
                evidence.boosts.append(say("reason.next_to_match"))
    # Context reorders the turns. It must not lift talk as a whole above notes and saved facts.
    before = max((evidence.score for evidence, _ in gains), default=0.0)
    after = max((score for _, score in gains), default=0.0)
    for evidence, score in gains:
        evidence.score = score * before / after


def _boost(
    plan: Plan, evidence: Evidence, weighting: Weighting, settings: SearchSettings, project_key: str | None
) -> None:
    """These are guesses, so they boost and never filter."""
    candidate = evidence.candidate
    factors: dict[str, float] = {}
    if candidate.day and plan.periods and weighting.date:
        away = min((period.days_from(candidate.day) for period in plan.periods), key=abs)
        nearness = 0.5 ** (abs(away) / DATE_HALVING_DAYS)
        if not away and not (candidate.note and candidate.note["section"] < 0):
            evidence.score = max(evidence.score, 0.05)  # "what did we do yesterday" shares no word with it
        if nearness > 0.05:
            factors[say("reason.in_period")] = 1 + weighting.date * nearness
    if candidate.note:
        factors |= _note_weights(plan, evidence, candidate.note, settings)
    if memory := candidate.memory:
        factors |= _memory_weights(memory, project_key)
        if memory.speaker and weighting.speaker and _names(plan.folded[:2000], memory.speaker):
            factors[say("reason.said_by", speaker=memory.speaker)] = 1 + weighting.speaker
    for reason, factor in factors.items():
        if factor != 1:
            evidence.score *= factor
            evidence.boosts.append(_weighted(reason, round(factor, 2)))


@lru_cache(maxsize=1024)
def _weighted(reason: str, factor: float) -> str:
    """Most candidates have the same few."""
    return say("reason.weighted", reason=reason, factor=factor)


@lru_cache(maxsize=4096)
def _names_of(labels: str) -> list[set[str]]:
    """The terms of a note's file name, title and aliases."""
    return [set(terms(name)) for name in labels.split("\n") if not name.startswith(("#", "/"))]


def _note_weights(plan: Plan, evidence: Evidence, note: Row, settings: SearchSettings) -> dict[str, float]:
    path = f"{note['root']}/{note['path']}".replace("\\", "/").casefold()
    if _LEVEL_FILE.search(path):
        weights = {say("reason.level_file"): settings.level_file_weight}
    else:
        folders = settings.folder_weights.items()
        weights = {
            say("reason.below_folder", name=name): weight
            for name, weight in folders
            if f"/{name.strip('/').casefold()}/" in path
        }
    # In a linked vault, many notes mention the one that is wanted, in fewer words than it takes itself.
    named = ((name, name & evidence.matched.keys()) for name in _names_of(note["labels"]) if name)
    # How much of the query is in the name, times how much of the name is in the query.
    if share := max(
        (
            sum(map(plan.weights.__getitem__, shared)) / plan.total_weight * len(shared) / len(name)
            for name, shared in named
        ),
        default=0,
    ):
        weights[say("reason.note_named")] = 1 + NAMED_WEIGHT * share**0.5
    if note["copy"]:
        weights[say("reason.copy")] = COPY_WEIGHT
    has_links = "](" in note["text"] or "[[" in note["text"]
    if has_links and len(_LETTER.findall(_LINKS.sub("", note["text"]))) < OWN_LETTERS:
        weights[say("reason.mostly_links")] = LINKS_WEIGHT
    return weights


def _memory_weights(memory: StoredMemory, project_key: str | None) -> dict[str, float]:
    return {
        say("reason.saved"): SAVED_WEIGHT if memory.kind == "saved" else 1.0,
        say("reason.only_asks"): QUESTION_WEIGHT if memory.only_asks else 1.0,
        say("reason.same_project"): SAME_PROJECT_WEIGHT
        if project_key and memory.project_key == project_key
        else 1.0,
        say("reason.importance"): 1 + round(memory.importance - STARTING_IMPORTANCE[memory.kind], 3) / 2,
    }


@lru_cache(maxsize=256)
def _names(folded_query: str, speaker: str) -> bool:
    name = fold(speaker)
    forms = {name, name.split()[0]} if name.strip() else set()
    return any(
        len(form) > 1 and re.search(rf"(?<![a-z]){re.escape(form)}(?![a-z])", folded_query) for form in forms
    )


def _without_twins(pool: list[Evidence]) -> list[Evidence]:
    """A file reached through two roots, or through a link, is one hit."""
    places: dict[object, Evidence] = {}
    for evidence in pool:
        note = evidence.candidate.note
        places.setdefault((note["real_path"], note["line"], note["text"]) if note else id(evidence), evidence)
    return list(places.values())


def _diversified(pool: list[Evidence], weighting: Weighting) -> list[Evidence]:
    """Maximal marginal relevance: a text that mostly repeats a better one gives way to one that adds something."""
    if not weighting.diversity:
        return pool
    waiting = [evidence for evidence in pool[:DIVERSIFIED] if evidence.score]
    repeats: dict[int, float] = defaultdict(float)
    while waiting:
        chosen = max(
            waiting, key=lambda evidence: evidence.score * (1 - weighting.diversity * repeats[id(evidence)])
        )
        waiting = [evidence for evidence in waiting if evidence is not chosen]
        if repeats[id(chosen)]:
            chosen.score *= 1 - weighting.diversity * repeats[id(chosen)]
            chosen.boosts.append(say("reason.repeats"))
        ours = chosen.body.vocabulary
        for other in waiting:
            shared = len(ours & other.body.vocabulary)
            likeness = shared / max(len(ours) + len(other.body.vocabulary) - shared, 1)
            repeats[id(other)] = max(repeats[id(other)], (likeness - ALIKE_FROM) / (1 - ALIKE_FROM))
    return sorted(pool, key=_order)
