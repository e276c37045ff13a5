"""Masking of secrets: those known by their shape here, those known by their label in `stated_secrets`."""

import re
from collections.abc import Callable, Iterator

from memloft.text.stated_secrets import MASK, is_reference, stated_secrets
from memloft.text.stretches import stretches

# A mask can uncover a neighbour that was glued to the secret, so masking repeats until nothing changes.
_MAX_PASSES = 8

_KEY_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_KEY_BREAK = r"(?:[\s>]|\\[nr])"
_PRIVATE_KEY = (
    rf"-{{4,5}} ?BEGIN {_KEY_LABEL}(?:"
    rf"(?:[^-]|-(?!---))*+-{{4,5}} ?END {_KEY_LABEL}"
    # Cut off: its headers, its full lines, and a short last line.
    rf"|(?:{_KEY_BREAK}*+(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+|[A-Za-z0-9+/=]{{16,}}+))*+"
    r"(?:(?:\r?\n|\\n)[A-Za-z0-9+/=]{1,15}(?=[\r\n\\\"'.…]|\Z))?)"
)
_VENDOR_KEYS = (
    r"gh[pousr]_[A-Za-z0-9]{20,}",  # GitHub
    r"github_pat_\w{20,}",
    r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}",  # GitLab
    # DeepSeek, OpenAI, Anthropic and their imitators. "task-" and "disk-" begin no key.
    r"sk-(?:(?<![A-Za-z]sk-)|(?<=\\[nt]sk-))(?=[\w-]{0,40}?[A-Za-z0-9]{16}|(?:proj|ant)-)[\w-]{16,}",
    r"sk-(?:proj-|ant-api|or-v1-|svcacct-|(?=[a-z0-9]{0,30}[A-Z])(?=[A-Za-z0-9]{32}))[\w-]{20,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",  # Stripe
    r"whsec_[A-Za-z0-9+/=]{20,}",
    r"A[KS]IA[A-Z0-9]{16,}",  # AWS
    r"LTAI[A-Za-z0-9]{12,}",  # Alibaba Cloud
    r"AKID[A-Za-z0-9]{28,}",  # Tencent Cloud
    r"AKLT[\w-]{30,}",  # Volcengine
    r"AIza[\w-]{30,}",  # Google
    r"GOCSPX-[\w-]{20,}",
    r"ya29\.[\w.-]{20,}",
    r"x(?:ox[abeprs]|app)-\d[\w-]{10,}",  # Slack
    r"(?:hf|npm|gsk|r8|lin_api|dop_v1|shpat|sbp|ntn)_[A-Za-z0-9]{30,}",
    r"(?:xai|pplx|tvly)-[A-Za-z0-9]{30,}",
    r"(?:pypi-AgE|dckr_pat_|nvapi-|hvs\.)[\w-]{24,}",
    r"SG\.[\w-]{20,24}\.[\w-]{30,}",  # SendGrid
    r"AGE-SECRET-KEY-1[A-Z0-9]{40,}",
)
# Each pattern masks its group, when that took part.
_SHAPES = tuple(
    re.compile(pattern, re.ASCII)
    for pattern in (
        f"({_PRIVATE_KEY})",
        f"({'|'.join(_VENDOR_KEYS)})",
        # The second branch steps over other base64, which would otherwise be read again from each "eyJ".
        r"(eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+(?:\.[\w-]{16,}+){0,3})|eyJ[\w-]*+",
        r"(\d{8,10}:AA[\w-]{30,})",  # Telegram
        r"(?i:authorization[\"']?[ \t]{0,4}[:=][ \t]{0,4}[\"']?(?:bearer|basic|token) {1,4})([\w.~+/=-]{8,})",
        r"(?i:bearer) {1,4}(?=[\w.~+/-]{0,40}?(?:\d|[a-z][A-Z]))([\w.~+/=-]{12,})",
        r"Basic (?=[A-Za-z]{0,40}[\d=])(?=[a-z\d]{0,8}[A-Z])([A-Za-z\d+/]{15,}={0,2})",
        # After the colon, neither a port nor the next address with its own credentials is a password.
        r"://[\w.%+@~-]{0,128}+:(?!\d{1,5}[/?#,;)\"']|//[^\s:@]{0,128}+:\[redacted\]@)"
        r"((?:(?!://)[!-~]){1,256}?)@(?![\w!$%&*+.#-]{0,64}@)",
        r"://([\w-]{20,128})@",
        r"[?&](?i:key|sig|signature|x-amz-signature|x-goog-signature)=([\w%+/=-]{16,})",
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|/bot/v2/hook)/([\w/-]{20,})",
        r"curl [^\n]{0,200}?(?<= )(?:-u ?|--user[ =])[\"']?[\w.@-]{1,64}:([!#-&(-_a-~]+)",
        r"(?:mysql|mariadb)\w{0,8} [^\n]{0,200}?(?<= )-p[\"']?([!#-&(-_a-~]{3,})",
        r"(?:sshpass -p ?|docker login [^\n]{0,200}?(?<= )-p |redis-cli [^\n]{0,200}?(?<= )-a )"
        r"[\"']?([!#-&(-_a-~]{3,})",
    )
)


def mask_secrets(text: str) -> str:
    """Replace each secret by `MASK`, and keep the words that say what it was."""
    for _ in range(_MAX_PASSES):
        masked = _mask_spans(text, sorted([*_shaped_secrets(text), *stated_secrets(text)]))
        if masked == text:
            return text
        text = masked
    return MASK  # each pass still uncovers a secret, so no part can be trusted


def secrets_in(text: str) -> set[str]:
    """The values that `mask_secrets` would mask."""
    return {text[start:end] for start, end in (*_shaped_secrets(text), *stated_secrets(text))}


def mask_known(text: str, is_secret: Callable[[str], bool]) -> str:
    """Mask every stretch of the text that `is_secret` knows, labelled or not."""
    return _mask_spans(text, sorted(span for span in stretches(text) if is_secret(text[slice(*span)])))


def _shaped_secrets(text: str) -> Iterator[tuple[int, int]]:
    for shape in _SHAPES:
        for match in shape.finditer(text):
            if match.group(1) and not is_reference(match.group(1)):
                yield match.span(1)


def _mask_spans(text: str, spans: list[tuple[int, int]]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in spans:
        if start > done or not pieces:
            pieces += (text[done:start], MASK)
        done = max(done, end)
    return "".join(pieces) + text[done:]
