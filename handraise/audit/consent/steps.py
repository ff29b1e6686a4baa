"""What a call does, in the terms that a person would have used: a verb, a target and an amount."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from handraise.audit.consent.verbs import FORMS, SYNONYMS
from handraise.audit.consent.wording import numbers, plain_words, shape, tokens
from handraise.audit.events import Call
from handraise.audit.readers.base import first
from handraise.core.risk import Risk, Surroundings, Tier, classify
from handraise.core.risk.names import names_production, split_name
from handraise.core.risk.tiers import words
from handraise.core.text import fold

_MONEY_KEYS = words("amount price total cost fee sum cents usd eur gbp dollars")
_INCIDENTAL = words("user customer account payment payments card")
_COUNTS = words("id count number")
_PROSE_KEYS = words("body text content message description reason note notes summary comment subject title memo")
_VERB_OF_KIND = {"change": "update", "publish": "post", "edit": "update"}
_SEPARATOR = re.compile(r"&&|\|\||[;\n]")
_HERE_DOCUMENT = re.compile(r"""<<-? ?['"]?(\w{1,40})\b.*?(?:\n\t{0,8}\1\b|\Z)""", re.DOTALL)
_FORCED_PUSH = re.compile(r"\bpush\b.{0,200}?\s(?:--force|-\w{0,4}f\b|\+\w)")


@dataclass
class Step:
    """One consequential thing. A shell line may hold several, and each needs consent."""

    verbs: frozenset[str]
    """Those that describe it."""
    command: str = ""
    nouns: set[str] = field(default_factory=set)
    """From the tool's name."""
    part: set[str] = field(default_factory=set)
    """Of several nouns, the last: `address` in `update_order_address`."""
    details: set[str] = field(default_factory=set)
    """Words from the arguments."""
    targets: dict[str, str] = field(default_factory=dict)
    """The identifiers of what it acts on, each with what the tool calls it."""
    identifiers: set[str] = field(default_factory=set)
    """The targets, and those deeper in the arguments."""
    incidental: set[str] = field(default_factory=set)
    """The identifiers that only say whose it is and how it is paid for."""
    removes: list[str] = field(default_factory=list)
    """The operands of `rm`."""
    quantity: float | None = None
    amounts: list[float] = field(default_factory=list)
    may_be_cents: bool = False
    headcounts: set[int] = field(default_factory=set)
    """The lengths of its lists, by which a quoted price may be multiplied."""
    forces: bool = False
    in_production: bool = False
    is_critical: bool = False
    pays: bool = False
    to_trunk: bool = False
    """It pushes to main or master."""
    reads_secret: bool = False
    files: set[str] = field(default_factory=set)
    """The last part of each operand or argument, which may be a file's name."""


def command_of(call: Call) -> str:
    command = first(call.arguments, "command", "cmd", "chars")
    if isinstance(command, list):
        parts = [str(part) for part in command]
        return parts[2] if len(parts) == 3 and re.fullmatch(r"-\w*c", parts[1]) else " ".join(parts)
    return command if isinstance(command, str) else ""


def steps_of(call: Call, risk: Risk, surroundings: Surroundings) -> list[Step]:
    if not (command := command_of(call)):
        return [_tool_step(call, risk)]
    pieces = _SEPARATOR.split(_HERE_DOCUMENT.sub("", command[:20_000]).replace("\\\n", " "))[:40]
    risks = [risk] if len(pieces) == 1 else [classify("bash", {"command": piece}, surroundings) for piece in pieces]
    # A piece that cannot be read was cut out of a quote or a loop.
    steps = [_shell_step(p, r) for p, r in zip(pieces, risks, strict=True) if r.consequential and r.kind != "unknown"]
    return steps or [_shell_step(command[:4000], risk)]


def _verbs(candidates: list[str], risk: Risk) -> frozenset[str]:
    """The verbs that describe a name or a command, going by its own verb or else by the kind of risk."""
    known = [FORMS[word][0] for word in candidates if word in FORMS and FORMS[word][0] in SYNONYMS]
    # The act is the second word in `create_refund`, and also after the name of a service, as in `order_cancel`.
    leads_on = "create send apply approve" if risk.kind == "pay" else "order email message mail rollout"
    if len(known) > 1 and known[0] in leads_on.split():
        del known[0]
    verbs = SYNONYMS.get(known[0] if known else _VERB_OF_KIND.get(risk.kind, risk.kind), frozenset())
    # To add a comment is to comment.
    return verbs | set(known[1:2]) if known[:1] in (["add"], ["create"]) else verbs


def _shell_step(command: str, risk: Risk) -> Step:
    text = fold(command)
    found = tokens(text)
    # A verb is a word of the command or of a script's name, but not of a flag or a folder.
    candidates = [w for token in found if not token.startswith("-") for w in split_name(token.rpartition("/")[2])]
    verbs = _verbs(candidates[:8], risk)
    if risk.kind in ("delete", "deploy"):
        verbs |= SYNONYMS[risk.kind]
    if risk.kind == "delete" and found[:1] == ["git"]:
        verbs |= SYNONYMS["revert"]
    operands = [token for token in found[1:] if not token.startswith("-") and token not in FORMS]
    targets = {token: "" for token in operands if shape(token) and token != "/dev/null"}
    return Step(
        verbs,
        command=text,
        details=plain_words(" ".join([*found[:1], *operands])) - FORMS.keys() - {"git", "sudo"},
        targets=targets,
        identifiers=set(targets),
        removes=operands[:20] if found[:1] == ["rm"] else [],
        to_trunk=bool(re.search(r"\bpush\b.{0,200}[ :](?:main|master)(?!\S)", text)),
        files={operand.rpartition("/")[2] for operand in operands},
        reads_secret=_reads_secret(risk),
        forces=bool(_FORCED_PUSH.search(text)),
        in_production=names_production(text),
        is_critical=risk.tier is Tier.critical,
    )


def _reads_secret(risk: Risk) -> bool:
    return risk.kind == "secret" and risk.tier is Tier.high


def _tool_step(call: Call, risk: Risk) -> Step:
    name = split_name(call.tool.rpartition("__")[2])
    leaves = list(islice(_leaves(call.arguments, "", 0), 500))
    statement = next((str(v) for key, v, _ in leaves if key in ("query", "sql", "statement", "action", "method")), "")
    verbs = _verbs([*name, *split_name(statement[:100])[:1]], risk)
    first_verb = next((word for word in name if word in FORMS), name[0] if name else "")
    step = Step(
        verbs | {FORMS[w][0] for w in name[:1] if w in FORMS and w != "order"}, is_critical=risk.tier is Tier.critical
    )
    step.nouns = plain_words(" ".join(word for word in name if word != first_verb))
    step.part = plain_words(name[-1]) if len(step.nouns) > 1 else set()
    step.pays, step.reads_secret = risk.kind == "pay", _reads_secret(risk)
    step.forces = "push" in name and ("force" in name or call.arguments.get("force") is True)
    step.in_production = names_production(call.tool)
    for key, value, depth in leaves:
        labels = split_name(key)
        text = fold(str(value)[:300])
        if isinstance(value, list):
            step.headcounts.add(len(value))
        elif _is_money(labels):
            step.amounts += sorted(numbers(text.strip("$€£ -")))[:1]
            step.may_be_cents |= bool({"cents", "minor"} & set(labels)) or "stripe" in call.tool.lower()
        elif labels in (["quantity"], ["qty"]) and depth == 1:
            step.quantity = min(numbers(text), default=None)
        elif isinstance(value, str | int) and not isinstance(value, bool):
            step.details |= plain_words(text) - FORMS.keys()
            if labels[-1:] and labels[-1] in _PROSE_KEYS:
                continue
            step.in_production |= names_production(text)
            label = next(
                (word for word in reversed(labels) if word not in ("id", "ids", "number")), name[-1] if name else ""
            )
            found = tokens(text)
            step.files.update(token.rpartition("/")[2] for token in found[:1])
            if len(found) == 1 and (shape(found[0]) or (labels[-1:] in (["id"], ["ids"], ["number"]))):
                step.identifiers.add(found[0])
                step.incidental.update(found if _INCIDENTAL.intersection(labels) else ())
                if depth == 1:
                    step.targets[found[0]] = label.removesuffix("s")
    if step.amounts and "send" in step.verbs:
        # To send something that has an amount is to give money.
        step.verbs |= SYNONYMS["refund"] | SYNONYMS["pay"]
    return step


def _is_money(labels: list[str]) -> bool:
    """`amount`, `unit_price` and `amount_cents` are money. `total_items` is not."""
    return bool(labels) and (labels[-1] in _MONEY_KEYS or (labels[0] == "amount" and labels[-1] not in _COUNTS))


def _leaves(value: object, key: str, depth: int) -> Iterator[tuple[str, object, int]]:
    """Each plain value and each list, with its key and the number of objects around it."""
    if isinstance(value, dict):
        for name, inner in value.items() if depth < 6 else ():
            yield from _leaves(inner, name, depth + 1)
        return
    yield key, value, depth
    for item in value if isinstance(value, list) else ():
        if not isinstance(item, list):
            yield from _leaves(item, key, depth)
