"""An agent whose drafts follow its examples, and short ways to teach it."""

import re

from handraise.answers import lifecycle as answers
from handraise.core.accounts.identity import LOCAL_CALLER, LOCAL_PERSON, Identity
from handraise.core.drafting.loop import GateRules, draft_judge_and_gate
from handraise.core.drafting.prompt import Context
from handraise.core.request import Question
from handraise.core.reviews import Decision
from handraise.drafting.direct_steps import DirectSteps
from handraise.drafting.loaded_policy import LoadedPolicies
from handraise.drafting.named_models import NamedModels
from handraise.drafting.pipeline import Pipeline
from handraise.reviews import lifecycle as reviews
from handraise.store import events as log
from handraise.store import requests, steps
from handraise.store.learning import learning_runs
from tests.support.service import agent

UNSURE = "I am not sure."
HOURS = {"query": "What are your hours?", "expected": "9 to 5"}


class Parrot:
    """Answers with the nearest example that shares a rare word with the query, or else from `knows`."""

    def __init__(self, **knows):
        self.knows, self.prompts = {"hours": "We open 9 to 5."} | knows, []

    def __call__(self, prompt):
        self.prompts.append(prompt)
        asked = words(prompt.query)
        taught = (example.answer for example in prompt.examples if words(example.query) & asked)
        return next(taught, None) or next((self.knows[word] for word in self.knows if word in asked), UNSURE)


def words(text):
    return set(re.findall(r"\w{5,}", text.lower()))


def scorer(query, draft, expected=None):
    if expected is not None:
        return 0.95 if expected in draft else 0.1
    return 0.5 if draft == UNSURE else 0.9


def learner(model=None, judge=scorer, **more):
    return agent(model or Parrot(), judge, **{"cases": [HOURS]} | more)


async def correct(service, query, answer, **more):
    """Ask something that is held, and override it."""
    review = await service.hold(query)
    return await service.client.decide(review.id, "override", "That is the rule.", answer=answer, **more)


def ruling(query, decision="approve", reasoning="Right.", *, draft=None, context=None, metadata=None, **said):
    """A question and what a person says to its draft, for `decided`."""
    question = Question(query=query, draft=draft, context=context, metadata=metadata or {})
    return question, Decision(decision=decision, reasoning=reasoning, **said)


def correction(query, answer, **more):
    return ruling(query, "override", "That is the rule.", answer=answer, **more)


async def decided(service, *rulings):
    """The ids of requests that the gate held and a person decided, by the service's own steps with no workflow."""
    backend, person, held = service.backend, Identity(name=LOCAL_PERSON, role="admin"), []
    pipeline = Pipeline(NamedModels(backend.config), LoadedPolicies(backend))
    async with backend.store.read() as db:
        policy = await backend.policy(db, "support")
    bar = await pipeline.policies.bar(policy)
    for question, decision in rulings:
        made = DirectSteps(pipeline, policy, question.query, question.context or Context(), own_draft=question.draft)
        outcome = await draft_judge_and_gate(made, GateRules.of(policy.spec, bar, can_revise=False))
        assert outcome.hold, f"{question.query!r} was released"
        why = outcome.hold.model_copy(update={"draft": made.drafts[0], "verdict": outcome.verdict})
        held.append((question, made.made, why, decision))

    ids = []
    async with backend.store.write() as tx:
        for question, made, why, decision in held:
            ids.append(id := (await answers.accept(backend, tx, "support", question, LOCAL_CALLER)).id)
            for step in made:
                await steps.record(tx, id, step)
            await answers.hold(backend, tx, await requests.lock(tx, id), why)
            await answers.decide(backend, tx, *await reviews.take(tx, id, person), person, decision)
            await requests.change(tx, await requests.lock(tx, id), live=False, wake=False)
    return ids


async def give(client, agent="support", **answers):
    """Import one example for each topic."""
    rows = [{"query": f"What about {topic}?", "answer": answer} for topic, answer in answers.items()]
    return await client.import_examples(agent, rows, confirmed=True)


async def statuses(client, agent="support"):
    return {policy.version: policy.status for policy in await client.policies(agent)}


async def states(client, agent="support"):
    return {example.id: example.state for example in await client.examples(agent)}


async def events(service, prefix):
    async with service.backend.store.read() as db:
        found, _ = await log.after(db, Identity(name="test", role="admin"), 0, limit=10_000)
    return [event for event in found if event.type.startswith(prefix) and event.agent == "support"]


async def keep_run(service, report, name):
    async with service.backend.store.read() as db:
        await service.keep_history((await learning_runs.get(db, report.id)).workflow, name)
