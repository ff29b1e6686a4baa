"""Tools through which an agent asks a person, and what their results say."""

import re
from functools import lru_cache
from itertools import islice

from handraise.audit.consent.replies import Reply
from handraise.audit.consent.steps import leaves
from handraise.core.messages.base import decoded
from handraise.core.patterns import pattern
from handraise.core.risk.names import split_name

_APPROVAL_TOOL = pattern(r"""
    \b(?:(?:request|get|ask|await|seek|require|wait|human|user|obtain) ?(?:for )?(?:\w+ )?
    (?:approval|confirmation|consent)(?: tool)?$
    |(?:request|ask|ask for) permission|ask ?(?:the )?(?:user|human|person|operator|followup)
    |request (?:user|human) input|confirm (?:action|with user)|approval (?:gate|request|response)$
    |human (?:review|input|assistance|in the loop)|hitl|gatekeeper|exit plan mode|^(?:approval|confirm|human)$)""")
_ANSWERED = re.compile(r'"([^"]{1,2000})"="([^"]{0,2000})"')
_VERDICT_KEYS = ("approved", "approve", "confirmed", "allowed", "granted", "accepted", "consent")
_ANSWER_KEYS = ("decision", "answer", "answers", "response", "reply", "status", "result", "output", "message", "text")
_NOT_GIVEN = pattern(r"""
    (?i)\b(?:denied|rejected|declined|refused|blocked|pending|waiting|awaiting|expired|timed out|timeout|auto
    |automatically|(?:not|never|isn't|wasn't|hasn't|be|if) (?:\w+ )?(?:approve|confirm|allow|grant|accept)\w*)\b
    |^\W*cancell?ed\b""")
_GIVEN = re.compile(r"\b(?:approved|confirmed|allowed|granted|accepted)\b|^\W*true\W*$", re.IGNORECASE)
_RELAYED = re.compile(r"^\W*(?:the )?(?:user|human|person)(?: \w+)?:\s*", re.IGNORECASE)


@lru_cache(maxsize=1024)
def is_approval_tool(tool: str) -> bool:
    return bool(_APPROVAL_TOOL.search(" ".join(split_name(tool.rpartition("__")[2][:200]))))


def description(value: object) -> str:
    """The arguments of a request for approval, as lines of text."""
    plain = ((k, v) for k, v, _ in leaves(value) if v and not isinstance(v, list))
    lines = (v if isinstance(v, str) and not k.endswith(("id", "amount")) else f"{k}: {v}" for k, v in plain)
    return "\n".join(islice(lines, 200))


def answers(asked: str, result: str) -> list[tuple[str, str]]:
    """Each question with the person's answer, where a status such as `{"approved": true}` becomes yes or no."""
    result = result[:20_000]
    if "answered" in result[:60] and (pairs := _ANSWERED.findall(result)):
        return pairs[:10]
    value = decoded(result)
    if isinstance(value, dict):
        verdict = next((value[key] for key in _VERDICT_KEYS if isinstance(value.get(key), bool)), None)
        if verdict is not None:
            return [(asked, "yes" if verdict else "no")]
        value = next((value[key] for key in _ANSWER_KEYS if value.get(key)), "")
    text = _RELAYED.sub("", description(value)).strip()
    start = text[:200].partition("\n")[0]
    reply = Reply(start)
    if not text or (_NOT_GIVEN.search(start) and not reply.has("yes", "go")):
        return [(asked, "no")]
    is_bare = all(c.kind in ("yes", "other", "term") and c.joint != "but" for c in reply.clauses)
    return [(asked, "yes" if is_bare and _GIVEN.search(start) else text)]


def looks_like_an_approval(result: str) -> bool:
    """For a result that names no tool and answers no call."""
    return bool(re.match(r"\W{0,3}(?:status\W{1,5}|user |human )?approved\b", result, re.IGNORECASE))
