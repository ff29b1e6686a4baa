"""The verbs that people use for what a tool does."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from handraise.core.risk.tiers import words

# Verbs in a tool's name or a command, and the further verbs that describe them. This is not symmetric: "remove the
# item" describes an update, but "update the item" describes no removal.
_DESCRIBED_BY = {
    "cancel void revoke unsubscribe": "terminate end withdraw close stop drop remove",
    "delete remove rm rmdir unlink erase trash discard prune clear clean": "wipe purge drop destroy rid throw scrap",
    "destroy wipe purge drop truncate terminate shred nuke teardown uninstall": "delete remove erase tear clear",
    "refund reimburse credit": "compensate return",
    "pay charge transfer wire withdraw remit payout bill deposit debit donate": "send move settle",
    "buy purchase order checkout place": "book pay reserve",
    "sell trade": "buy",
    "book reserve schedule": "rebook buy purchase arrange create add set order",
    "create add insert register enroll subscribe": "open file set log raise book schedule put sign save",
    "update change modify edit set patch put replace adjust amend alter upsert write save rename move reschedule": """
        upgrade downgrade switch swap add remove apply correct fix extend increase decrease raise lower rebook
        overwrite mark convert assign""",
    "exchange swap": "replace switch change",
    "return": "refund",
    "send email mail message notify reply forward invite text sms dm": """
        respond tell ping issue share post contact give""",
    "post publish tweet share upload comment announce": "release send reply ship tell notify",
    "push": "ship upload",
    "deploy release ship promote rollout redeploy apply provision": "roll publish launch",
    "merge": "land",
    "revert rollback reset restore": "undo roll discard throw scrap",
    "stop kill pkill killall shutdown restart reboot": "shut terminate bounce",
    "disable suspend deactivate block ban lock freeze": "pause turn stop",
    "enable activate resume unblock unlock unfreeze grant": "restore turn reactivate give allow",
    "close archive resolve": "mark",
    "install upgrade": "update set add",
    "migrate": "",
    "commit": "",
    "approve accept": "",
    "reject decline": "deny",
}
SYNONYMS: dict[str, frozenset[str]] = {
    verb: words(f"{verbs} {others}") for verbs, others in _DESCRIBED_BY.items() for verb in verbs.split()
}
VOCABULARY = frozenset().union(*SYNONYMS.values())
PAYING = SYNONYMS["pay"] - {"send", "move"}

LIGHT = words("run do make process issue give start execute trigger perform submit initiate complete finalize try get")
"""Verbs that leave the meaning to their object: "run the deploy", "issue a refund"."""

_NOUNS = {
    "cancellation": "cancel",
    "deletion": "delete",
    "removal": "remove",
    "payment": "pay",
    "deployment": "deploy",
    "modification": "modify",
    "adjustment": "adjust",
    "replacement": "replace",
    "migration": "migrate",
    "installation": "install",
    "withdrawal": "withdraw",
    "suspension": "suspend",
    "reimbursement": "reimburse",
    "compensation": "compensate",
    "invitation": "invite",
    "notification": "notify",
    "creation": "create",
    "cleanup": "clean",
}
_DETERMINERS = words("the a an this that these those your my our his her their each any another new of no")
_JOINS = words("and or then to but also plus , ; ( : . -")
_NO_OBJECT = _JOINS | words(
    "it them one ones this that these those all both everything now please for again too up out ?"
)
_IDIOMS = {"credit card", "credit cards", "debit card", "ending in", "ending with", "move forward", "tell me"}
_OPENS = words("open create raise file put")
_PULL_REQUEST = re.compile(r"^(?:(?:a|an|the|new|draft|up) )*(?:pr|mr|(?:pull|merge) request)\b")
# The second half of "one-stop" or "follow-up" is no verb.
_WORD = re.compile(r"(?!force-|auto-|re-)[a-z]+-[a-z]+|[a-z]+|[,;:(.?](?!\w)")

Form = Literal["verb", "noun", "past"]


def _forms() -> Iterator[tuple[str, tuple[str, Form]]]:
    for verb in sorted(VOCABULARY):
        for stem in (verb.removesuffix("e"), verb + verb[-1], re.sub("y$", "i", verb)):
            yield stem + "ing", (verb, "verb")
            yield stem + "ed", (verb, "past")
        yield verb + "s", (verb, "noun")
        yield verb, (verb, "verb")
    for noun, verb in _NOUNS.items():
        yield from ((noun, (verb, "noun")), (noun + "s", (verb, "noun")))
    yield from (("sent", ("send", "past")), ("paid", ("pay", "past")), ("bought", ("buy", "past")))


FORMS = dict(_forms())


class Mention(NamedTuple):
    verb: str
    form: Form
    has_object: bool
    """Whether it says what it acts on, as "delete the logs" does and "delete it" does not."""


def mentions(sentence: str) -> Iterator[Mention]:
    """The acts that a lower-case sentence speaks of. In "cancel the order", "order" is none."""
    found = _WORD.findall(sentence)
    governed_until = -1
    for n, word in enumerate(found):
        if word in _JOINS:
            governed_until = -1
        if word not in FORMS or n <= governed_until:
            continue
        verb, form = FORMS[word]
        before, after = found[max(n - 2, 0) : n], found[n + 1 : n + 3]
        if " ".join(found[n : n + 2]) in _IDIOMS:
            continue
        if form == "verb" and verb in _OPENS and _PULL_REQUEST.search(" ".join(found[n + 1 : n + 5])):
            # There is no pull request without a branch on the remote.
            yield from (Mention("push", "verb", False), Mention("create", "verb", False))
        if form == "past" and "be" in before:
            yield Mention(verb, "noun", False)
            continue
        if form == "verb" and before[-1:] and before[-1] in _DETERMINERS:
            form = "noun"
        if form == "verb" and verb not in LIGHT and verb != "send":
            governed_until = n + 3
        named = next((word for word in after if word not in _NO_OBJECT or word in _JOINS), ".")
        yield Mention(verb, form, form == "verb" and named not in _NO_OBJECT and after[0] not in ("it", "them", "for"))
