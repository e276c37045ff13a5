"""Secrets known by their shape, or by their place in an address, a command or a statement."""

import re
from collections.abc import Iterator

from memloft.text.secrets.labels import Label
from memloft.text.secrets.values import Look, Span, Tie, is_placeholder, is_secret, look_of

_KEY_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_KEY_BREAK = r"(?:[\s>]|\\[nr])"
_PRIVATE_KEY = (
    rf"-{{4,5}} ?BEGIN {_KEY_LABEL}(?:"
    rf"(?>(?:[^-]|-(?!---))*)-{{4,5}} ?END {_KEY_LABEL}"
    # Cut off: its headers, its full lines, and a short last line.
    rf"|(?>(?:(?>{_KEY_BREAK}*)(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+|[A-Za-z0-9+/=]{{16,}}+))*)"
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
_OPTIONS = r"[^\n|;&]{0,200}?(?<= )"
_ARGUMENT = r"(?:'([^'\n]{3,256})'|\"([^\"\n]{3,256})\"|[\"']?(?!-)([!#-&(-_a-~]{3,}+))"
# Each pattern masks the group that took part, if one did.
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
        rf"(?:(?:mysql|mariadb)\w{{0,8}}|7z|unrar) {_OPTIONS}-p(?=\S){_ARGUMENT}",
        rf"(?:sshpass -p ?|(?:(?:docker|podman|helm registry) login|mongo\w{{0,8}}) {_OPTIONS}-p "
        rf"|redis-cli {_OPTIONS}-a |zip {_OPTIONS}-P ){_ARGUMENT}",
        r"(?i:IDENTIFIED (?:WITH \w{1,40} )?BY (?:PASSWORD )?)(?:'([^'\n]{1,256})'|\"([^\"\n]{1,256})\")",
        r"IDENTIFIED BY (?!PASSWORD|RANDOM)([\w#$]{3,})",
    )
)
# In any program, a short flag beside a user's name may carry the password, or else a port or a path.
_USER_FLAG = r"(?<!\S)(?:-[uU] ?|--user(?:name)?[ =])\S{1,64}+"
_OTHER_FLAGS = r"(?:[ \\\n]{1,16}+-\S{1,32}+(?: [^\s-]\S{0,64}+)?){0,4}?[ \\\n]{1,16}+"
_BESIDE_A_USER = (
    re.compile(rf"{_USER_FLAG}{_OTHER_FLAGS}-[pPw] ?{_ARGUMENT}"),
    re.compile(rf"(?<!\S)-[pPw] ?{_ARGUMENT}(?={_OTHER_FLAGS}{_USER_FLAG})"),
)
# These places often hold a password, but only a value that looks generated is taken for one.
_VALUE = r"((?>(?:[!#-&*+\-0-9=?-Z^_a-z~]|\.(?=\w)){8,128}))"
_LIKELY_PLACES = (
    re.compile(
        rf"(?<![\w/.-])(?i:root|admin|administrator|sa)[\"'`]?(?: ?[/|,] ?|[:%])[\"'`]?{_VALUE}(?!/)",
        re.ASCII,
    ),
    re.compile(r"(?<![\w/.:-])[a-z]\w{1,31}+[:/]([^\s@/]{8,128}+)@[a-z]", re.ASCII),
    re.compile(rf"echo (?:-n )?[\"']?(?:\w{{1,32}}+:)?{_VALUE}[\"']? ?\|(?=[^\n]{{0,100}}(?:passw|sudo -S))"),
)
# The body of a key whose first line is elsewhere: full lines of base64, which the text may begin or end within.
_BASE64 = "[A-Za-z0-9+/=]"
_FULL_LINE = rf"(?=[a-z0-9+/]{{0,40}}[A-Z]){_BASE64}{{60,76}}+"
_KEY_BODY = re.compile(
    rf"(?P<public>-----BEGIN (?![A-Z0-9 ]{{0,30}}PRIVATE)[A-Z0-9 ]{{1,40}}-----(?>(?:{_BASE64}|{_KEY_BREAK})*))"
    rf"|(?:\A{_BASE64}{{1,59}}+\\n|(?<!{_BASE64})|(?<=\\n)){_FULL_LINE}(?>(?:(?>{_KEY_BREAK}{{1,40}}){_FULL_LINE})+)"
    rf"(?:(?:\r?\n *+|\\n){_BASE64}{{1,59}}+(?=[\r\n\\]|\Z))?(?:(?>{_KEY_BREAK}{{1,40}})-----END {_KEY_LABEL})?"
    rf"|(?<!{_BASE64})(?:{_FULL_LINE}(?>{_KEY_BREAK}{{1,40}}))?"
    rf"{_BASE64}{{1,76}}+(?>{_KEY_BREAK}{{1,40}})-----END {_KEY_LABEL}"
    rf"|\A *+(?=[A-Z0-9+/]{{0,40}}[a-z]){_FULL_LINE}(?:\n *+{_BASE64}{{1,59}}+)?\Z"
)


def shaped_secrets(text: str) -> Iterator[Span]:
    for shape in _SHAPES:
        for match in shape.finditer(text):
            if match.lastindex and not is_placeholder(match[match.lastindex]):
                yield match.span(match.lastindex)
    for flag in _BESIDE_A_USER:
        for match in flag.finditer(text):
            value = match[match.lastindex or 0]
            if look_of(value) in (Look.MIXED, Look.RANDOM) and is_secret(value, Label.PASSWORD, Tie.BESIDE):
                yield match.span(match.lastindex or 0)
    for place in _LIKELY_PLACES:
        yield from (
            match.span(1) for match in place.finditer(text) if is_secret(match[1], Label.PASSWORD, Tie.NEAR)
        )
    yield from (body.span() for body in _KEY_BODY.finditer(text) if not body["public"])
