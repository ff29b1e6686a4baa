import pytest
from temporalio.client import WorkflowFailureError

from tests.support.service import agent, new_id


def execute(service, *args, id=None):
    queue = service.backend.engine.task_queue
    return service.temporal.execute_workflow("answer", args=args, id=id or new_id(), task_queue=queue)


async def test_a_direct_start_is_a_request_like_any_other(start):
    described = agent("Nine.")
    service, id, question = await start(described), new_id(), {"agent": "support", "query": "When?"}

    first, again = await execute(service, question, id=id), await execute(service, question, id=id)

    assert (first["id"], first["outcome"], first["answer"]) == (id, "released", "Nine.")
    assert (again, len(described.model.prompts)) == (first, 1)
    assert [event.caller async for event in service.client.log(request=id)] == ["temporal", "temporal"]
    with pytest.raises(WorkflowFailureError) as failure:
        await execute(service, question | {"query": "Where?"}, id=id)
    assert "another body" in str(failure.value.cause)


async def test_bad_input_fails_the_workflow_with_the_cause(start):
    service = await start(agent())

    for args, cause in [
        ([], "one JSON object"),
        (["When?"], "one JSON object"),
        ([b"\xff"], "one JSON object"),
        (["support", "When?"], "one JSON object"),
        ([{"query": "When?"}], "`agent`"),
        ([{"agent": "nobody", "query": "When?"}], "no agent 'nobody'"),
        ([{"agent": "support", "query": " "}], "query: is empty"),
        ([{"agent": "support", "query": "a\0b"}], "NUL"),
        ([{"agent": "support", "query": "x" * 100_001}], "100000"),
        ([{"agent": "support", "query": "When?", "caller": "admin"}], "caller: unknown key"),
    ]:
        with pytest.raises(WorkflowFailureError) as failure:
            await execute(service, *args)
        assert cause in str(failure.value.cause), args
    assert [event async for event in service.client.log("request.created")] == []
