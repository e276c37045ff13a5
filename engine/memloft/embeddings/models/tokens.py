"""Turns text into a model's token ids. A control token's name in the text, such as `[SEP]`, stays text."""

from collections.abc import Callable
from pathlib import Path

Tokenise = Callable[[str], list[int]]

_SAMPLES = (
    "I'm allergic to Peanuts;  naïve café (v2.10)\n\n- `ls -la`",
    "我对什么食物过敏？記憶體 ＡＢＣ１２３ ひらがな 한국어 Привет 🥜 𪚥",
    "word " * 3000,
)


def from_tokenizer_file(path: Path, max_tokens: int) -> Tokenise:
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(path)
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_length=max_tokens)
    compiled = tokenizer.compile()
    return lambda text: compiled.encode(text, encode_special_tokens=True).ids


def from_pieces_file(path: Path, max_tokens: int) -> Tokenise:
    """XLM-RoBERTa's vocabulary, which takes about 300 MB in `tokenizers` and a fraction of that here."""
    from sentencepiece import SentencePieceProcessor

    pieces = SentencePieceProcessor(model_proto=path.read_bytes())
    start, end, unknown = 0, 2, 3

    def tokenise(text: str) -> list[int]:
        # The network's table has one more control token in front than the vocabulary file.
        found = pieces.encode(text)[: max_tokens - 2]
        return [start, *(piece + 1 if piece else unknown for piece in found), end]

    return tokenise


def agree(first: Tokenise, second: Tokenise) -> bool:
    return all(first(sample) == second(sample) for sample in _SAMPLES)
