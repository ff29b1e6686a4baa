"""Finding and masking credentials in text.

Every pattern starts at a word boundary or a fixed prefix and has bounded or possessive repeats, so time is linear.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

MASK = "[secret]"


@dataclass(frozen=True, slots=True)
class Secret:
    """Where a credential stands: `text[start:end]`. The value itself is not kept, so that it cannot be logged."""

    kind: str
    start: int
    end: int


# A token also starts after a written-out escape, as in a JSON string: "line\nghp_...".
_START = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt]))"
_TOKENS = {
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{20,}+|github_pat_\w{22,}+",
    "a GitLab token": r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}+",
    "an Anthropic API key": r"sk-ant-[\w-]{16,}+",
    "an OpenAI API key": r"sk-(?:proj|svcacct|admin)-[\w-]{16,}+|sk-[A-Za-z0-9]{20,}+",
    "an OpenRouter API key": r"sk-or-v\d-[A-Za-z0-9]{20,}+",
    "a Google API key": r"AIza[\w-]{30,}+",
    "a Google OAuth credential": r"ya29\.[\w.-]{20,}+|GOCSPX-[\w-]{20,}+",
    "an AWS access key": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])",
    "a Slack token": r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{10,}+",
    "a Stripe key": r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}+",
    "a webhook signing secret": r"whsec_[A-Za-z0-9+/=]{20,}+",
    "a Hugging Face token": r"hf_[A-Za-z0-9]{30,}+",
    "an npm token": r"npm_[A-Za-z0-9]{30,}+",
    "a PyPI token": r"pypi-AgE[\w-]{30,}+",
    "a SendGrid key": r"SG\.[\w-]{16,64}+\.[\w-]{16,}+",
    "a Telegram bot token": r"(?:bot)?\d{8,10}:AA[\w-]{30,}+",
    "an API key": r"(?:gsk_|xai-|pplx-|r8_|dop_v1_|shp(?:at|ss|ca|pa)_|lin_api_|ntn_|sbp_)[A-Za-z0-9]{30,}+"
    r"|dckr_pat_[\w-]{20,}+|hvs\.[\w-]{24,}+",
    "a JSON web token": r"eyJ[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]*+",
}
_TOKEN = re.compile(_START + "(?:" + "|".join(f"({pattern})" for pattern in _TOKENS.values()) + ")", re.ASCII)
_TOKEN_KINDS = list(_TOKENS)

# The body runs to the END line or, where that is missing, over what looks like a key.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{1,50}-----|(?:(?:\s|\\[nr])*+[A-Za-z0-9+/=]{16,}+)*+)"
)

_PLACEHOLDER = re.compile(
    r"^(?:\$[{(]|\$[A-Z_]+$|\$[a-z_]+$|[<\[{(%])|\*\*\*|\.\.\.|…|xxxx|^your|placeholder|redacted|changeme"
    r"|^(?:pass(?:word)?|secret|token|none|null|true|false|string|required|example)$",
    re.IGNORECASE,
)
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[].*|[A-Za-z_]+(?:\.[A-Za-z_]+)+|[A-Z]+(?:_[A-Z0-9]+)+|(?:~|\.{0,2})/[a-z._/-]+")


def _is_value(value: str) -> bool:
    return not _PLACEHOLDER.search(value)


def _is_literal(value: str) -> bool:
    """A quoted value that is neither a sentence nor the name of a variable."""
    return len(value) >= 6 and value.count(" ") < 2 and _is_value(value) and not _CODE.fullmatch(value)


def _is_unlike_a_word(value: str) -> bool:
    """Unquoted, only a mix of letters with digits or symbols tells a credential from the rest of a sentence."""
    core = value.rstrip(".!?:)")
    return _is_literal(core) and bool(re.search(r"[A-Za-z]", core) and re.search(r"[\d!@#$%^*+]", core))


_PASSWORD = r"pass(?:word|wd|phrase)|(?<=[_-])(?:pass|pwd)"
_KEY = (
    r"(?:api|access|secret|private|account|signing|encryption|master)[ _-]?key|secret|credentials?"
    r"|(?<!page_)(?<!page)(?<!next_)(?<!next)token"
)


def _assigned(names: str) -> Iterator[tuple[str, Callable[[str], bool]]]:
    name = rf"(?:{names})"
    yield rf"""{name}\\?["']?[ \t]{{0,8}}(?:=>|:=|[:=])[ \t]{{0,8}}\\?["']([^"'\\\n]{{1,4096}}+)""", _is_literal
    yield rf"""{name}(?:[ \t]{{0,8}}[:=]|[ ]is:?[ ])[ \t]{{0,8}}["'`]?([^\s"'`,;&\\]++)""", _is_unlike_a_word
    yield rf"""(?-i:{name.upper()})=([^\s"'`,;&\\]++)""", _is_literal
    yield rf"""--(?:[a-z]{{1,12}}-)?{name}[ =]["']?([^\s"'`-][^\s"'`]*+)""", _is_unlike_a_word


# Here the words around a value say that it is secret. Group 1 is the value.
# Every match holds one of its rule's cues, which are far quicker to look for than the pattern. No cue has an "i",
# because the patterns take the Turkish forms of that letter for it, and `casefold` does not.
_IN_CONTEXT = [
    (kind, cues.split(), re.compile(pattern, re.IGNORECASE), accept)
    for kind, cues, pattern, accept in [
        ("a password in a URL", "://", r"""://[^\s:/@"']{0,256}+:([^\s/"']{1,256})@(?=[\w\[])""", _is_value),
        ("a Slack webhook", "slack", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,}+)", _is_value),
        ("a Discord webhook", "webhooks", r"discord(?:app)?\.com/api/webhooks/(\d{1,30}/[\w-]{20,}+)", _is_value),
        ("a bearer token", "bearer", r"\bbearer[ \t]{1,8}([\w.~+/=-]{12,}+)", _is_unlike_a_word),
        (
            "a credential in a header",
            "author",
            r"""authorization\\?["']?[:=] ?\\?["']?(?:bearer|basic|token) ([\w.~+/=-]{8,}+)""",
            _is_literal,
        ),
        ("a password", "-u", r"""(?<!\S)(?:-u|--user)[ =]["']?[\w.@-]{1,64}+:(?!//)([^\s"']++)""", _is_unlike_a_word),
        *(("a password", "pass pwd", *rule) for rule in _assigned(_PASSWORD)),
        *(("a key or token", "key secret credent token", *rule) for rule in _assigned(_KEY)),
    ]
]


def _candidates(text: str) -> Iterator[Secret]:
    for match in _PRIVATE_KEY.finditer(text):
        yield Secret("a private key", *match.span())
    for match in _TOKEN.finditer(text):
        yield Secret(_TOKEN_KINDS[(match.lastindex or 1) - 1], *match.span())
    folded = text.casefold()
    for kind, cues, pattern, accept in _IN_CONTEXT:
        if not any(cue in folded for cue in cues):
            continue
        for match in pattern.finditer(text):
            if accept(match[1]):
                yield Secret(kind, *match.span(1))


def find_secrets(text: str) -> list[Secret]:
    """The credentials in `text`, in order and without overlap."""
    found: list[Secret] = []
    # The sort is stable, so of two finds at one place the more exact kind comes first.
    for secret in sorted(_candidates(text), key=lambda secret: secret.start):
        if found and secret.start < found[-1].end:
            last = found[-1]
            found[-1] = Secret(last.kind, last.start, max(last.end, secret.end))
        else:
            found.append(secret)
    return found


def mask_secrets(text: str) -> str:
    """`text` with each credential replaced by `[secret]`. Mask before shortening: half a key is not recognised."""
    pieces, position = [], 0
    for secret in find_secrets(text):
        pieces += [text[position : secret.start], MASK]
        position = secret.end
    return "".join(pieces) + text[position:]
