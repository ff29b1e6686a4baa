"""One draft, and one verdict. Each makes at most one model call, and raises `ModelFailure` if that fails."""

import asyncio
import functools
import inspect
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from handraise.core.drafting.fitted_gate import inputs_of, with_chance
from handraise.core.drafting.gate import touched
from handraise.core.drafting.model_choice import ModelChoice, seconds
from handraise.core.drafting.options import choice_of
from handraise.core.drafting.prompt import Context, Prompt
from handraise.core.drafting.verdict import Verdict
from handraise.core.errors import ConfigError, ModelFailure
from handraise.core.learning.policy import Policy
from handraise.core.step import Step, VerdictDetail
from handraise.core.structured.schemas import problems_in, tidied
from handraise.core.structured.values import exact, strings_in
from handraise.core.text import fold
from handraise.drafting.loaded_policy import LoadedPolicies
from handraise.drafting.named_models import NamedModels, Seat
from handraise.models.base import Reply
from handraise.models.judge import judge_with_model, judge_with_scorer
from handraise.store.transaction import now


def _fits_options(policy: Policy, draft: str) -> bool:
    return not policy.spec.options or choice_of(draft, policy.spec.options) is not None


def fits(policy: Policy, draft: str) -> bool:
    """Whether it is one of the options, or fits the schema, as far as the version has either."""
    return not problems_in(policy.spec.schema, draft) if policy.spec.schema else _fits_options(policy, draft)


async def draft_in(reply: Reply, prompt: Prompt) -> str:
    return await asyncio.to_thread(tidied, prompt.schema, reply.text) if prompt.schema else reply.text


def names(scorer: Callable[..., Any], parameter: str) -> bool:
    """Whether a scorer asks for a case's `expected` or `hint`."""
    try:
        return parameter in inspect.signature(scorer).parameters
    except ValueError:  # A compiled function need not have a signature.
        return False


class Pipeline:
    def __init__(self, models: NamedModels, policies: LoadedPolicies) -> None:
        self.models, self.policies = models, policies

    async def prompt(
        self, policy: Policy, query: str, context: Context, *, feedback: str | None = None, previous: str | None = None
    ) -> Prompt:
        known = await self.policies.recall(policy, query)
        return Prompt(
            system=known.system_prompt,
            query=query,
            context=context,
            # One from before the schema changed would teach the old shape.
            examples=[each for each in known.examples if not policy.spec.schema or fits(policy, each.answer)],
            avoid=known.avoid,
            options=policy.spec.options,
            schema=policy.spec.schema,
            feedback=feedback,
            previous=previous,
        )

    async def draft(
        self, policy: Policy, query: str, context: Context, *, feedback: str | None = None, previous: str | None = None
    ) -> Step:
        choice, started = policy.spec.drafter, time.monotonic()
        async with bounded(choice):
            if choice is None:
                raise ModelFailure("The agent has no model to draft with.")
            if choice.model == "local":
                votes = await self.policies.votes(policy, query)
                reply = Reply(text=max(votes, key=votes.__getitem__), model="local")
            else:
                prompt = await self.prompt(policy, query, context, feedback=feedback, previous=previous)
                reply = await self.models.model(policy.agent, "drafter", choice).generate(prompt, schema=prompt.schema)
                reply = reply.model_copy(update={"text": await draft_in(reply, prompt)})
        return Step(kind="draft", draft=reply.text, **spent(reply, started))

    async def judge(
        self,
        policy: Policy,
        query: str,
        context: Context,
        draft: str,
        *,
        confidence: float | None = None,
        expected: str | None = None,
        hint: str | None = None,
    ) -> Step:
        """The verdict holds every sensitive topic, by spelling and by meaning, and is no higher than `confidence`."""
        spec, started = policy.spec, time.monotonic()
        async with bounded(spec.judge):
            if unfit := await self.models.why_unfit(policy, draft):
                verdict, reply = Verdict(score=0.0, reasons=[f"The answer does not fit the schema: {unfit}"]), None
            else:
                verdict, reply = await self._verdict(policy, query, context, draft, expected, hint)
        # JSON may spell any letter as an escape.
        said = "\n".join([draft, *strings_in(exact(draft))]) if spec.schema else draft
        named = touched(spec.gate.sensitive, query, said, context)
        topics = {fold(topic): topic for topic in [*verdict.sensitive, *named]}
        changes: dict[str, Any] = {"sensitive": list(topics.values())}
        if confidence is not None and confidence < verdict.score:
            reason = f"The drafter's own confidence is {confidence:g}, below the judge's {verdict.score:g}."
            changes |= {"score": confidence, "reasons": [*verdict.reasons, reason]}
        verdict = verdict.model_copy(update=changes | {"chance": None})
        if policy.fitted_gate and spec.gate.max_error is not None:
            inputs = await asyncio.to_thread(inputs_of, verdict, draft, query, context)
            verdict = with_chance(verdict, inputs, policy.fitted_gate, spec.gate.hard_fail)
        detail = VerdictDetail(in_options=_fits_options(policy, draft), fits_schema=not unfit)
        return Step(kind="verdict", verdict=verdict, detail=detail, **spent(reply, started))

    async def write(
        self, agent: str, choice: ModelChoice, seat: Seat, prompt: Prompt, schema: dict[str, Any], *, about: str
    ) -> Step:
        """JSON of a given shape, for learning. `about` is the query that it concerns."""
        started = time.monotonic()
        async with bounded(choice):
            reply = await self.models.model(agent, seat, choice).generate(prompt, schema=schema)
        return Step(kind="draft", draft=reply.text, **spent(reply, started))

    async def _verdict(
        self, policy: Policy, query: str, context: Context, draft: str, expected: str | None, hint: str | None
    ) -> tuple[Verdict, Reply | None]:
        spec = policy.spec
        if not _fits_options(policy, draft):
            return Verdict(
                score=0.0, reasons=[f"The answer must be, or begin with, one of: {', '.join(spec.options)}."]
            ), None
        if copied := await self.policies.copied_placeholders(policy, query, draft):
            return Verdict(score=0.0, reasons=[f"The answer copies the placeholder {copied[0]} from an example."]), None
        if spec.scorer is not None:
            scorer = self.models.scorer(policy.agent, spec.scorer)
            case = {name: value for name, value in (("expected", expected), ("hint", hint)) if names(scorer, name)}
            scorer = functools.partial(scorer, **case) if case else scorer
            verdict = await judge_with_scorer(scorer, query=query, draft=draft, context=context)
            return verdict, Reply(text="", model=f"python:{spec.scorer}")
        if spec.judge is None:
            raise ModelFailure("The agent has no judge.")
        if spec.judge.model == "local":
            votes = await self.policies.votes(policy, query)
            ranked = sorted(votes, key=votes.__getitem__, reverse=True)[:3]
            reason = "Share of the vote: " + ", ".join(f"{option} {votes[option]:.0%}" for option in ranked) + "."
            return Verdict(score=votes[choice_of(draft, spec.options) or ""], reasons=[reason]), Reply(
                text="", model="local"
            )
        known = await self.policies.recall(policy, query)
        return await judge_with_model(
            self.models.model(policy.agent, "judge", spec.judge),
            checks=spec.checks,
            topics=spec.gate.sensitive,
            system_prompt=known.system_prompt,
            query=query,
            draft=draft,
            context=context,
            examples=known.examples,
            avoid=known.avoid,
            expected=expected,
            hint=hint,
        )


def spent(reply: Reply | None, started: float) -> dict[str, Any]:
    """The fields of a step that say what it cost."""
    usage = dict(reply.spent()) if reply else {}
    return {"at": now(), "seconds": round(time.monotonic() - started, 3), **usage}


@asynccontextmanager
async def bounded(choice: ModelChoice | None) -> AsyncIterator[None]:
    """Turn a hang, or a model that an older policy names and that is gone, into a `ModelFailure`."""
    limit = (choice or ModelChoice()).model_timeout
    try:
        async with asyncio.timeout(seconds(limit)):
            yield
    except TimeoutError:
        raise ModelFailure(f"It gave no reply within {limit}.", retryable=True) from None
    except ConfigError as error:
        raise ModelFailure(error.message) from error
