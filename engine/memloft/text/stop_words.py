"""Terms that carry grammar rather than topic. They are indexed, and count for little in a query."""

from functools import cache
from itertools import product

from memloft.text.terms import stem

_ENGLISH = """
a about above after again all also am an and any are arent as at be because been before being below between
both but by can cant could couldnt did didnt do does doesnt doing dont down during each either else ever for
from had has hasnt have havent having he her here hers herself him himself his how i id if im in into is isnt
it its itself ive just let lets may me might more most much must my myself no nor not of off on once only onto
or other our ours ourselves out over please shall she should shouldnt so some such than that thats the their
theirs them themselves then there these they this those through to too under until up upon us very was wasnt
we were weve what whats when where whether which while who whom whose why will with wont would you your yours
youre yourself
"""
_CHINESE_CHARACTERS = frozenset(
    "的了是在我你您他她它们咱这那哪吗呢吧啊呀嘛么啥谁和与或及也都就把被很得着过个些之其而又还请"
)
_CHINESE_PAIRS = """
什么 怎么 怎样 么样 如何 为何 为什 多少 哪里 哪儿 哪种 是否 可以 能否 能不 不能 有没 没有 是不 不是 一个 一下 一些 这样
那样 这里 那里 这种 那种 因为 所以 但是 如果 已经 然后 以及 对于 关于 应该 帮我 给我 请问 时候 来着 自己 有什 有哪 有些
"""


@cache
def stop_terms() -> frozenset[str]:
    particle_pairs = map("".join, product(_CHINESE_CHARACTERS, repeat=2))
    return _CHINESE_CHARACTERS.union(map(stem, _ENGLISH.split()), _CHINESE_PAIRS.split(), particle_pairs)


def is_stop_term(term: str) -> bool:
    return term in stop_terms()


def straddles_words(pair: str) -> bool:
    """Whether a pair of characters has a particle in it, and so is seldom a word."""
    return not _CHINESE_CHARACTERS.isdisjoint(pair)
