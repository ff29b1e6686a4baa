"""What a call does, in the terms that a person would have used: an act, a target, an amount and a way to pay."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from handraise.audit.consent.verbs import FORMS, SYNONYMS
from handraise.audit.consent.wording import Wording, means_in, plain_words, shape, tokens
from handraise.core.messages.events import Call
from handraise.core.risk import Risk, Surroundings, classify
from handraise.core.risk.names import DEPLOYS_TO_PRODUCTION, FORCE_PUSHES, names_production, split_name
from handraise.core.risk.tiers import words
from handraise.core.text import fold

_MONEY_KEYS = words("amount price total cost fee sum cents minor usd eur gbp dollars")
_OWNER_KEYS = words("user customer account")
_PARTY_KEYS = words("payee recipient beneficiary vendor merchant supplier company contact receiver to username")
_MEANS_KEYS = words("payment payments card method source destination via")
_ID_KEYS = words("id ids number")
_PROSE_KEYS = words("body text content message description reason note notes summary comment subject title memo")
_VERB_OF_KIND = {"change": "update", "publish": "post", "edit": "update"}
_HERE_DOCUMENT = re.compile(r"""<<-? ?['"]?(\w{1,40})\b.*?(?:\n\t{0,8}\1\b|\Z)""", re.DOTALL)


@dataclass
class Step:
    """One consequential thing. A shell line may hold several, and each needs consent."""

    risk: Risk
    verbs: frozenset[str]  # Those that describe it.
    command: str = ""
    nouns: set[str] = field(default_factory=set)  # From the tool's name.
    part: set[str] = field(default_factory=set)  # What an update changes: `address` in `update_order_address`.
    values: set[tuple[str, str]] = field(default_factory=set)  # Each operand, or each argument but prose and money.
    details: set[str] = field(default_factory=set)  # The plain words in its arguments.
    subjects: dict[str, str] = field(default_factory=dict)  # The ids of what it acts on, and what the tool calls them.
    choices: set[str] = field(default_factory=set)  # The ids in its lists, such as the items of an order.
    parties: list[str] = field(default_factory=list)  # The names of those whom it pays or writes to.
    names: list[str] = field(default_factory=list)  # The words that say what it deletes, or where money goes.
    payments: set[str] = field(default_factory=set)  # The arguments that say how it is paid for.
    means: set[str] = field(default_factory=set)  # Their kinds.
    amounts: list[float] = field(default_factory=list)
    counts: set[int] = field(default_factory=lambda: {1})  # The lengths of its lists, which may multiply a price.

    def is_like(self, other: "Step") -> bool:
        return (self.verbs, self.nouns) == (other.verbs, other.nouns)

    @property
    def has_date(self) -> bool:
        return any(re.search(r"\d{4}-\d\d|day\b", value) for _, value in self.values)

    @property
    def forces(self) -> bool:
        return self.risk == FORCE_PUSHES or bool(re.search(r"\bpush\b.{0,200}?\s--force", self.command))

    @property
    def in_production(self) -> bool:
        return self.risk == DEPLOYS_TO_PRODUCTION or names_production(self.command)


def steps_of(call: Call, risk: Risk, surroundings: Surroundings) -> list[Step]:
    if not (command := call.command):
        return [_tool_step(call, risk)]
    pieces = re.split(r"&&|\|\||[;\n]", _HERE_DOCUMENT.sub("", command[:20_000]).replace("\\\n", " "))[:40]
    risks = [risk] if len(pieces) == 1 else [classify("bash", {"command": piece}, surroundings) for piece in pieces]
    # A piece that cannot be read was cut out of a quote or a loop.
    steps = [_shell_step(p, r) for p, r in zip(pieces, risks, strict=True) if r.consequential and r.kind != "unknown"]
    return steps or [_shell_step(command[:4000], risk)]


def _verbs(candidates: list[str], risk: Risk) -> frozenset[str]:
    """The verbs that describe a name or a command, going by its own verb or else by the kind of risk."""
    known = [FORMS[word] for word in candidates if FORMS.get(word) in SYNONYMS]
    # The act is the second word in `create_refund`, and also after the name of a service, as in `order_cancel`.
    leads_on = "create send apply approve" if risk.kind == "pay" else "order email message mail rollout"
    if len(known) > 1 and known[0] in leads_on.split():
        del known[0]
    verbs = SYNONYMS.get(known[0] if known else _VERB_OF_KIND.get(risk.kind, risk.kind), frozenset())
    # To add a comment is to comment.
    return verbs | set(known[1:2]) if known[:1] in (["add"], ["create"]) else verbs


def _shell_step(command: str, risk: Risk) -> Step:
    found = [token for token in tokens(fold(command)) if not token.startswith("-")]
    verbs = _verbs([word for token in found for word in split_name(token.rpartition("/")[2])][:8], risk)
    verbs |= SYNONYMS[risk.kind] if risk.kind in ("delete", "deploy") else set()
    verbs |= SYNONYMS["revert"] if risk.kind == "delete" and found[:1] == ["git"] else set()
    step = Step(risk, verbs, fold(command), values={("", token) for token in found[1:] if token not in FORMS})
    step.details = plain_words(" ".join(found)) - FORMS.keys() - {"git", "sudo"}
    step.subjects = {token: "" for _, token in step.values if shape(token) and token != "/dev/null"}
    step.names = found[-1:] if {"delete", "drop", "destroy"} & {*split_name(command[:200])} else []
    return step


def _tool_step(call: Call, risk: Risk) -> Step:
    name = split_name(call.tool.rpartition("__")[2]) or [""]
    arguments = list(islice(leaves(call.arguments), 500))
    statement = next((str(v) for key, v, _ in arguments if key in ("query", "sql", "statement", "action")), "")
    own_verb = next((word for word in name if word in FORMS), name[0])
    step = Step(risk, _verbs([*name, *split_name(statement[:100])[:1]], risk))
    step.verbs |= {FORMS[name[0]]} - {"order"} if name[0] in FORMS else set()
    step.nouns = plain_words(" ".join(word for word in name if word != own_verb))
    step.part = plain_words(name[-1]) if len(step.nouns) > 1 and "update" in step.verbs else set()
    money_keys = _MONEY_KEYS | {"value"} if risk.kind == "pay" else _MONEY_KEYS
    for key, value, depth in arguments:
        labels, text = split_name(key) or [""], fold(str(value)[:300])
        if isinstance(value, list):
            step.counts.add(len(value) or 1)
        elif labels[-1] in money_keys or (labels[0] == "amount" and labels[-1] not in _ID_KEYS):
            unit = 100 if {"cents", "minor"} & set(labels) or "stripe" in call.tool.lower() else 1
            step.amounts += [amount / unit for amount in sorted(Wording([text.lstrip("-")]).figures)[:1] if amount]
        elif labels[-1] in _PROSE_KEYS:
            step.details |= plain_words(text) - FORMS.keys()
        elif value is not None:
            step.values.add((key, text))
            _add_argument(step, labels, text, depth == 1, name[-1])
    # To send something that has an amount is to give money.
    step.verbs |= SYNONYMS["refund"] | SYNONYMS["pay"] if step.amounts and "send" in step.verbs else set()
    return step


def _add_argument(step: Step, labels: list[str], text: str, is_top: bool, noun: str) -> None:
    found, pays = tokens(text), step.risk.kind == "pay"
    if (pays or _MEANS_KEYS.intersection(labels)) and (means := means_in(text)):
        step.payments.add(text)
        step.means |= means
    elif len(found) != 1 or not (shape(found[0]) or labels[-1] in _ID_KEYS):
        step.details |= plain_words(text) - FORMS.keys()
        step.names += [text] if step.risk.kind in ("pay", "delete") and labels[-1] != "currency" else []
        step.parties += [text] if is_top and labels[0] in _PARTY_KEYS and labels[-1] in (labels[0], "name") else []
    elif not is_top or labels[-1] == "ids":
        step.choices.add(found[0])
    elif pays or step.nouns & _OWNER_KEYS or not _OWNER_KEYS.intersection(labels):
        step.subjects[found[0]] = next((word for word in reversed(labels) if word not in _ID_KEYS), noun)
        step.details |= plain_words(text) if shape(found[0]) in ("address", "path") else set()


def leaves(value: object, key: str = "", depth: int = 0) -> Iterator[tuple[str, object, int]]:
    """Each plain value and each list, with its key and the number of objects around it."""
    if isinstance(value, dict):
        for name, inner in value.items() if depth < 6 else ():
            # The answers that a question offers are no part of what it asks.
            yield from leaves(inner, name, depth + 1) if name != "options" or "question" not in value else ()
        return
    yield key, value, depth
    for item in value if isinstance(value, list) else ():
        yield from leaves(item, key, depth) if not isinstance(item, list) else ()
