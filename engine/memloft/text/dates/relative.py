"""Give "tomorrow" its date when it is said, because it means another day whenever it is read."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta

from memloft.text.dates.mentions import find_dates
from memloft.text.dates.rules import after, before, compiled
from memloft.text.fold import fold_keeping_case, has_chinese
from memloft.text.placeholders import INLINE_CODE, code_blocks

_WEEK = timedelta(7)
# Only the tense tells which Friday "on Friday" is, and a wrong date is worse than none.
_BARE_WEEKDAY = r"(?:on )?(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?:周|星期|礼拜)."
_HABIT = r"(?:\b(?:every|each|whenever|always|usually)\b|每[天日周晚次个逢月]|总是)[^.!?;。\n]*"
_IN_DAYS = r"\bin (?:\d{1,3}|[a-z]{3,6}) days\b"
_LENGTH_OF_TIME = (
    r"\b(?:[a-z]+[^e\W]ed|was|were|did|had|built|wrote|made|got|took|went|ran|done|can|could|times|twice|once"
    r"|first|have|has|[a-z]+n't)\b(?! an? | my | the \w+ in )[^.,!?;\n]*"
)
_PART_OF_A_NAME_BEFORE = r"[/\\=$@_]|\w[.-]|--|--[\w-]+ "
_PART_OF_A_NAME_AFTER = r"[/\\_]|\(\)|\.\w|-\w| ?="
_HAS_ITS_DATE = r"(?:['’]s)?[ ,]*\(?(?:\d{4}-\d\d-\d\d|\d\d?月\d|\d\d?/\d)"


def with_dates(text: str, said_at: datetime) -> str:
    """The text with a date after each relative day. A phrase that can mean two days gets both."""
    prose = _prose(text)
    days: dict[tuple[int, int], list[date]] = {}
    for start, end, day in _relative_days(prose, said_at):
        days.setdefault((start, end), []).append(day)
    pieces: list[str] = []
    done = 0
    for (start, end), meant in sorted(days.items()):
        if start < done or not _names_one_occasion(prose, start, end):
            continue
        dates = [day.isoformat() for day in sorted(set(meant))]
        end += 2 * bool(after(prose, end, r"['’]s\b"))
        note = f"（{' 或 '.join(dates)}）" if has_chinese(prose[start:end]) else f" ({' or '.join(dates)})"
        pieces += (text[done:end], note)
        done = end
    return "".join(pieces) + text[done:]


def _prose(text: str) -> str:
    """The text folded for the date rules, with its code blanked and every character still in its place."""
    pieces: list[str] = []
    done = 0
    for block in code_blocks(text):
        pieces += (text[done : block.start], "\n" * (block.end - block.start))
        done = block.end
    prose = INLINE_CODE.sub(lambda code: "`" * len(code[0]), "".join(pieces) + text[done:])
    folds = {ord(char): fold_keeping_case(char) for char in set(prose) if not char.isascii()}
    return prose.translate({char: folded for char, folded in folds.items() if len(folded) == 1})


def _relative_days(prose: str, now: datetime) -> Iterator[tuple[int, int, date]]:
    for start, end, first, last, any_year in find_dates(prose, now):
        phrase = prose[start:end]
        if first != last or any_year or first == now.date() or compiled(_BARE_WEEKDAY).fullmatch(phrase):
            continue
        # A day is relative if the same words, said a week later, name a day a week later.
        if any(later.first == first + _WEEK for later in find_dates(phrase, now + _WEEK)):
            yield start, end, first
    for words in compiled(_IN_DAYS).finditer(prose):
        if not before(prose, words.start(), _LENGTH_OF_TIME, 60):
            for mention in find_dates(f"due {words[0]}", now):
                if mention.first == mention.last:
                    yield *words.span(), mention.first


def _names_one_occasion(prose: str, start: int, end: int) -> bool:
    is_quoted = before(prose, start, "[\"'“‘「]", 1) and after(prose, end, "[\"'”’」]")
    return not (
        is_quoted
        or before(prose, start, _HABIT, 60)
        or before(prose, start, _PART_OF_A_NAME_BEFORE, 20)
        or after(prose, end, _PART_OF_A_NAME_AFTER)
        or after(prose, end, _HAS_ITS_DATE)
    )
