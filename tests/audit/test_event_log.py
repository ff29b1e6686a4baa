import json

from handraise.audit import audit
from handraise.core.agent import Agent
from tests.support.processes import run
from tests.support.transcripts import audited, rules, statuses


async def test_a_real_services_log_says_who_let_each_action_run(start, tmp_path):
    service = await start(Agent(tools={"allow": ["get_*", "send_*"], "deny": ["delete_*"]}))
    client = service.client

    async def act(tool, decision=None, **more):
        action = await client.act("support", tool, {"order": tool}, wait=0 if decision else None)
        if decision:
            await service.held(action.id)
            await client.decide(action.id, decision, reasoning="Checked.", **more)
        if decision != "reject" and not tool.startswith("delete"):
            await client.claim(action.id)
            await client.report(action.id, "Done")

    await act("get_order")
    await act("refund_order", "approve")
    await act("cancel_order", "override", arguments={"order": "ORD-2"})
    await act("pay_invoice", "reject")
    await act("delete_user")
    await act("send_email")
    env = {"HANDRAISE_URL": client.url, "HANDRAISE_TOKEN": await service.token("ann", "admin")}
    (path := tmp_path / "events.jsonl").write_text((await run("events", "--json", env=env)).stdout)

    report = audit(path)

    inventory = {finding.tool: finding for finding in report.findings if finding.rule == "HG08"}
    assert (report.errors, report.runs[0].format, report.runs[0].tool_calls) == ([], "handraise", 6)
    assert {tool: finding.consent for tool, finding in inventory.items()} == {
        "refund_order": "confirmed",
        "cancel_order": "confirmed",
        "pay_invoice": "did not run",
        "delete_user": "did not run",
        "send_email": "unconfirmed",
    }
    assert json.loads(inventory["cancel_order"].call) == {"order": "ORD-2"}
    assert 'the allow rule "send_*" let it run' in inventory["send_email"].message


def test_a_grant_a_callback_and_a_claim_with_other_arguments(tmp_path):
    def found(kind, data, amount=5):
        asked = {"tool": "refund_order", "arguments": {"amount": 5}}
        steps = [
            ("request.created", asked),
            (kind, data),
            ("action.claimed", asked | {"arguments": {"amount": amount}}),
        ]
        common = {"at": "t", "request": "r", "kind": "action", "actor": "ann"}
        report = audited(tmp_path, [common | {"type": type, "data": data} for type, data in steps], "log.jsonl")
        return statuses(report) + rules(report)

    assert found("request.done", {"outcome": "released", "allowed_by": "grant"}) == ["unconfirmed", "HG01", "HG06"]
    assert found("decision.recorded", {"decision": "approve", "via": "callback"}) == ["not recorded"]
    assert found("decision.recorded", {"decision": "approve", "via": "person"}, amount=500) == ["unconfirmed", "HG01"]
