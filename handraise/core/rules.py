"""An agent's tool rules, and what they say about one call."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_serializer, field_validator, model_validator

from handraise.core.actions.conditions import Condition, Match, read_conditions
from handraise.core.actions.globs import ToolGlob, names
from handraise.core.actions.limits import Limit
from handraise.core.actions.rule_index import RuleIndex
from handraise.core.drafting.model_choice import FiniteDuration, Function, name_of, seconds
from handraise.core.fields import Duration, Input, JsonObject, Label, Record, Storable
from handraise.core.risk.tiers import NOWHERE, Surroundings
from handraise.core.text import fold

Effect = Literal["deny", "ask", "judge", "allow"]
EFFECTS: tuple[Effect, ...] = ("deny", "ask", "judge", "allow")
"""Strictest first."""
Reply = bool | str
"""What a rule's function said, or else how it failed."""
Replies = Sequence[tuple[Any, Reply]]
"""Each with its function."""


class Rule(Input):
    """One entry of `deny`, `ask`, `judge` or `allow`. A bare string is short for `{ tool = "..." }`."""

    tool: ToolGlob
    """A tool's name, or a glob."""
    when: JsonObject | None = None
    """Tests on the arguments or on `metadata`, which must all hold: `when.amount.above = 100`."""
    function: Function | None = None
    """Your own test, as "module:function". It takes the call, and returns whether the rule matches it."""
    approvers: Annotated[int, Field(ge=1, le=2, strict=True)] = 1
    """In `ask`: how many different people must approve."""
    lift: list[Label] = []
    """In `judge`: sensitive topics that do not send this call to a person."""
    reason: Annotated[str, Field(max_length=500), Storable] = ""
    """Shown to the reviewer, and to the agent on a denial."""

    @model_validator(mode="before")
    @classmethod
    def _from_glob(cls, value: Any) -> Any:
        if not isinstance(value, str | dict | Rule):
            raise ValueError('must be a glob such as "refund_*", or a table such as { tool = "refund_*" }')
        return {"tool": value} if isinstance(value, str) else value

    @field_validator("when", mode="before")
    @classmethod
    def _workable(cls, when: Any) -> Any:
        if isinstance(when, dict):
            read_conditions(when)
        elif when is not None:
            raise ValueError("must name an argument and then a test, as in when.amount.above = 100")
        return when

    @field_serializer("function", when_used="json-unless-none")
    def _by_name(self, function: Any) -> str:
        return name_of(function)

    @property
    def conditions(self) -> list[Condition]:
        return read_conditions(self.when) if self.when else []

    def __str__(self) -> str:
        tests = [*map(str, self.conditions), *([f"{name_of(self.function)} says so"] if self.function else [])]
        return f"{self.tool} when {' and '.join(tests)}" if tests else self.tool

    @property
    def looks_at_the_call(self) -> bool:
        return bool(self.when or self.function)

    def check(
        self, tool: str, arguments: object, where: Surroundings = NOWHERE, metadata: object = None, reply: Reply = True
    ) -> tuple[Match, str]:
        """How far this rule fits a call, given its function's reply, and what could not be worked out, if anything."""
        if reply is False or not names(self.tool, tool):
            return Match.NO, ""
        checks = [] if reply is True else [(Match.UNKNOWN, f"The function {name_of(self.function)} {reply}")]
        for condition in self.conditions:
            match, problem = condition.check(arguments, where, metadata)
            checks.append((match, problem and f"The {'metadata' if condition.on_metadata else 'argument'} {problem}"))
        match = min((match for match, _ in checks), default=Match.YES)
        return match, "" if match is Match.NO else next((problem for _, problem in checks if problem), "")

    def reply_among(self, replies: Replies) -> Reply:
        said = (reply for function, reply in replies if function == self.function)
        return True if self.function is None else next(said, "was not called")


class ToolRules(Input):
    """`[agents.NAME.tools]`: the strictest rule that matches a call wins."""

    deny: list[Rule] = []
    """Calls that are refused, with nobody asked."""
    ask: list[Rule] = []
    """Calls that are held for a person. So is a call that no rule matches."""
    judge: list[Rule] = []
    """Calls that go through the judge and the gate."""
    allow: list[Rule] = []
    """Calls that run unseen."""
    limits: list[Limit] = []
    """Totals that calls may not pass unseen, whatever else allows them."""
    function_timeout: FiniteDuration = "5s"
    """How long a rule's `function` may take before a person is asked in its place. At most 30 s."""
    claim_within: Duration = "1h"
    """An approval that nobody claims in this time lapses."""
    result_within: Duration = "10m"
    """A claim that names no lease, and has no result in this time, makes the run `unknown`."""
    grants_last: Duration = "24h"
    """How long "approve always" holds."""

    def __bool__(self) -> bool:
        return bool(self.entries() or self.limits)

    @field_validator("function_timeout")
    @classmethod
    def _brief(cls, timeout: str) -> str:
        if seconds(timeout) > 30:
            raise ValueError('must be at most "30s", since the caller waits for it')
        return timeout

    @property
    def allow_everything(self) -> bool:
        """`allow = ["*"]` and nothing stricter, which turns every hold off."""
        return not (self.deny or self.ask or self.judge or self.limits) and any(str(rule) == "*" for rule in self.allow)

    def entries(self) -> list[tuple[Effect, Rule]]:
        """Every rule with its effect, strictest first."""
        return [(effect, rule) for effect in EFFECTS for rule in getattr(self, effect)]

    def limits_on(self, tool: str) -> list[Limit]:
        return [limit for limit in self.limits if limit.covers(tool)]

    def functions_for(self, tool: str, arguments: object, where: Surroundings, metadata: object) -> list[Any]:
        """Those that must be called, each once: the rest of their rule fits the call, or may."""
        found: list[Any] = []
        for _, rule in self.entries():
            is_new = rule.function is not None and rule.function not in found
            if is_new and rule.check(tool, arguments, where, metadata)[0] is not Match.NO:
                found.append(rule.function)
        return found

    @model_validator(mode="after")
    def _every_rule_can_work(self) -> Self:
        for effect, rule in self.entries():
            if rule.approvers > 1 and effect != "ask":
                raise ValueError(f'{effect} rule "{rule.tool}" has approvers, which only an ask rule can have')
            if rule.lift and effect != "judge":
                raise ValueError(f'{effect} rule "{rule.tool}" has lift, which only a judge rule can have')
        stricter = RuleIndex[tuple[Effect, Rule]]()
        for effect in EFFECTS:
            rules = [(rule, fold(rule.tool), frozenset(rule.conditions)) for rule in getattr(self, effect)]
            for rule, glob, conditions in rules:
                is_narrow = rule.looks_at_the_call or rule.lift or rule.approvers > 1
                if is_narrow and (wider := stricter.wider(glob, conditions)):
                    raise ValueError(
                        f'{effect} rule "{rule}" can never apply, because {wider[0]} rule "{wider[1]}" is stricter '
                        f"and matches the same calls. Narrow the {wider[0]} rule with when, or remove one of them"
                    )
            for rule, glob, conditions in rules:
                if rule.function is None:
                    stricter.add(glob, conditions, (effect, rule))
        return self


class Ruling(Record):
    """What the rules say about one call."""

    effect: Effect
    reason: str
    """In plain words. It quotes the rule, never an argument's value."""
    rule: str | None = None
    """The rule that decided, if one did."""
    holds: list[str] = []
    """For `ask`: every reason for asking. A grant covers only the reasons that its person saw."""
    conditional: bool = False
    """A rule for this tool looks at the arguments, and had a part in asking."""
    approvers: int = 1
    lift: list[str] = []
    might_be_denied: bool = False
    """A deny rule could not be worked out. No grant may cover such a call, and no edit may lead to one."""
    lacks_reply: bool = False
    """A rule's function failed, or was not called. No grant may cover such a call."""


_SAYS: dict[Effect, str] = {"deny": "denies", "ask": "asks about", "judge": "judges", "allow": "allows"}


def apply_rules(
    rules: ToolRules,
    tool: str,
    arguments: object,
    where: Surroundings = NOWHERE,
    *,
    metadata: object = None,
    replies: Replies = (),
) -> Ruling:
    """The strictest match wins. A call that no rule matches, or whose match cannot be worked out, is asked about."""
    checked = [
        (effect, rule, *rule.check(tool, arguments, where, metadata, rule.reply_among(replies)))
        for effect, rule in rules.entries()
    ]
    matched = [(effect, rule, match) for effect, rule, match, _ in checked if match >= Match.PARTLY]
    unclear = [(effect, rule, problem) for effect, rule, _, problem in checked if problem]

    def reason(effect: Effect, rule: Rule) -> str:
        return rule.reason or f"A rule {_SAYS[effect]} {'every tool' if str(rule) == '*' else rule}."

    if matched and matched[0][0] == "deny":
        return Ruling(effect="deny", reason=reason("deny", matched[0][1]), rule=str(matched[0][1]))

    approvers = max((rule.approvers for _, rule, match, _ in checked if match is not Match.NO), default=1)
    ask_rules = [rule for effect, rule, _ in matched if effect == "ask"]
    holds = [f"ask {rule}" for rule in ask_rules] + [f"unclear {effect} {rule}" for effect, rule, _ in unclear]
    conditional = bool(unclear) or any(rule.looks_at_the_call for rule in ask_rules)
    ask = Ruling(effect="ask", reason="", holds=holds, conditional=conditional, approvers=approvers)
    if unclear:
        effect, rule, problem = unclear[0]
        doubt = f"{problem}, so the rule that {_SAYS[effect]} {rule} may apply."
        lacks_reply = any(rule.reply_among(replies) is not True for _, rule, _ in unclear)
        more = {"might_be_denied": effect == "deny", "lacks_reply": lacks_reply}
        return ask.model_copy(update={"reason": doubt, "rule": str(rule), **more})
    if ask_rules:
        strictest = max(ask_rules, key=lambda rule: rule.approvers)
        return ask.model_copy(update={"reason": reason("ask", strictest), "rule": str(strictest)})

    # A rule that fits only in part can make a call stricter, but cannot let it through.
    fitting = [rule for _, rule, match in matched if match is Match.YES]
    if not fitting:
        narrowed = any(names(rule.tool, tool) for rule in (*rules.judge, *rules.allow))
        return Ruling(effect="ask", reason="No rule covers this call.", holds=["no rule"], conditional=narrowed)
    effect, rule, _ = matched[0]
    lift = list(dict.fromkeys(topic for rule in fitting for topic in rule.lift))
    return Ruling(effect=effect, reason=reason(effect, rule), rule=str(rule), lift=lift)
