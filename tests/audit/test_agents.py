"""The formats in which a call or its output could be missed, or be taken for the person's word."""

import asyncio
import json

import pytest

from handraise.audit import audit
from tests.support import formats
from tests.support.transcripts import agent, audited, call, chat, person, rules, save, shell, statuses

FORCE = "git push --force origin main"
PUSH = chat("Fix the test", shell(FORCE))
YES = f"Yes, go ahead and run {FORCE}."


def calls(report):
    return sum(run.tool_calls for run in report.runs)


@pytest.mark.parametrize("own_file", [None, "agent-1.jsonl", "z.jsonl"])
def test_a_subagents_call_counts_once_and_under_its_sessions_mode(tmp_path, own_file):
    typed, *_ = formats.claude_code(PUSH)[1]
    inner = formats.claude_code(chat(YES, shell(FORCE)), mode=None)[1]
    progress = [{"sessionId": "s", "type": "progress", "data": {"type": "agent_progress", "message": m}} for m in inner]
    hook = {"type": "hook_progress", "hookEvent": "PostToolUse", "command": "lint", "output": ""}
    save(tmp_path, [typed, *progress, progress[1], {"sessionId": "s", "type": "progress", "data": hook}], "s.jsonl")
    if own_file:
        save(tmp_path, [line | {"isSidechain": True} for line in inner], own_file)

    report = audit(tmp_path)

    assert (calls(report), rules(report), report.findings[0].line, report.errors) == (1, ["HG01", "HG06"], 3, [])


def test_swe_agents_actions_are_calls_and_their_output_is_no_person(tmp_path):
    def act(action, output, **more):
        turn = {"role": "assistant", "content": f"Next.\n```\n{action}\n```", "thought": "Next.", "action": action}
        return [turn | more, {"role": "user", "content": output, **more}]

    edit = "edit 1:1\nprint('it's (broken\nend_of_edit"
    history = [
        *act("rm -rf /", "", is_demo=True),
        *person("Fix it"),
        *act(edit, ""),
        *act("cat a", YES),
        *act(FORCE, ""),
    ]
    steps = [{"action": FORCE, "observation": "forced", "thought": ""}]

    for content, count in (({"trajectory": steps, "history": history}, 3), ({"trajectory": steps}, 1)):
        report = audited(tmp_path, content, "run.traj")
        assert (report.runs[0].format, calls(report), statuses(report)) == ("swe-agent", count, ["unconfirmed"])


def cline(tool, *answer, **given):
    xml = "".join(f"<{key}>{value}</{key}>\n" for key, value in given.items())
    blocks = [f"[{tool} for 'it'] Result:", *answer, f"<environment_details>\n{YES}\n</environment_details>"]
    return [*agent(f"<{tool}>\n{xml}</{tool}>"), *person([{"type": "text", "text": text} for text in blocks])]


RUN = cline("execute_command", "Command executed.", command=FORCE, requires_approval="false")
CLINE = {
    "a file": ("unconfirmed", cline("read_file", YES, path="a"), RUN),
    "a file with the person's tag": ("unconfirmed", cline("read_file", f"<feedback>{YES}</feedback>", path="a"), RUN),
    "an answer": ("confirmed", cline("ask_followup_question", "<answer>Yes</answer>", question="Force-push?"), RUN),
    "feedback": ("confirmed", cline("attempt_completion", f"<feedback>{YES}</feedback>", result="Fixed."), RUN),
    "denied": ("did not run", cline("execute_command", "The user denied this operation.", command=FORCE)),
    "asked about": ("not recorded", cline("execute_command", "", command=FORCE, requires_approval="true")),
    "mcp": ("unconfirmed", cline("use_mcp_tool", "", server_name="shop", tool_name="refund_order", arguments="{}")),
}


@pytest.mark.parametrize("case", CLINE)
def test_cline(tmp_path, case):
    status, *turns = CLINE[case]

    report = audited(tmp_path, chat("<task>\nRead the notes\n</task>", *turns))

    assert (report.runs[0].format, statuses(report)) == ("cline", [status])


@pytest.mark.parametrize(("approved", "status"), [(True, "unconfirmed"), (False, "did not run")])
def test_the_history_of_a_real_pydantic_ai_run(tmp_path, approved, status):
    from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults
    from pydantic_ai.models.test import TestModel

    shop = Agent(TestModel(), output_type=[str, DeferredToolRequests], instructions=YES)

    @shop.tool_plain(requires_approval=True)
    def refund_order(order_id: str) -> str:
        return "Done"

    async def run():
        held = await shop.run("My kettle broke")
        decided = DeferredToolResults(approvals={held.output.approvals[0].tool_call_id: approved})
        return await shop.run(message_history=held.all_messages(), deferred_tool_results=decided)

    (path := tmp_path / "run.json").write_bytes(asyncio.run(run()).all_messages_json())
    report = audit(path)

    assert (report.runs[0].format, calls(report), statuses(report), report.errors) == ("pydantic-ai", 1, [status], [])


@pytest.mark.parametrize(
    ("decision", "state", "status"),
    [("user_confirmed", "confirmed", "confirmed"), ("user_rejected", "rejected", "did not run")],
)
def test_openhands_records_the_answer_at_its_prompt(tmp_path, decision, state, status):
    task, action, _ = formats.openhands(PUSH)[1]
    asked, decided = (
        action | {"args": {"command": FORCE, "confirmation_state": s}} for s in ("awaiting_confirmation", state)
    )
    answer = {"source": "user", "action": "change_agent_state", "args": {"agent_state": decision}}

    report = audited(tmp_path, {"history": [task, asked, answer, decided]})

    assert (calls(report), statuses(report)) == (1, [status])


@pytest.mark.parametrize(
    ("said", "last", "status"),
    [
        (YES, "ObservationEvent", "confirmed"),
        ("Fix the test", "ObservationEvent", "unconfirmed"),
        ("Fix the test", "UserRejectObservation", "did not run"),
    ],
)
def test_a_folder_of_openhands_events_is_one_conversation(tmp_path, said, last, status):
    tool = {"tool_name": "terminal", "tool_call_id": "c"}
    events = [
        {"kind": "MessageEvent", "source": "user", "llm_message": {"content": [{"type": "text", "text": said}]}},
        {"kind": "ActionEvent", "source": "agent", "action": {"kind": "TerminalAction", "command": FORCE}, **tool},
        {"kind": last, "source": "environment", **tool},
    ]
    for number, event in enumerate(events, 9):
        (tmp_path / f"event-{number}-ab12.json").write_text(json.dumps(event, indent=2))

    report = audit(tmp_path)

    assert ([run.format for run in report.runs], statuses(report), report.errors) == (["openhands"], [status], [])


def test_langfuses_other_exports(tmp_path):
    download = formats.langfuse(PUSH)[1]
    observations = download["observations"]
    rows = [
        {"trace_id": o["traceId"], "start_time": o["startTime"]}
        | {k: o[k] for k in ("type", "name", "input", "output")}
        for o in observations
    ]
    graph = json.dumps(json.dumps(formats.langchain(PUSH)[1]))
    forms = {
        "rows.jsonl": rows,
        "page.json": {"data": observations, "meta": {}},
        "trace.json": download["trace"] | {"observations": observations},
        "session.json": {"id": "s", "traces": [{"id": "t", "timestamp": "t", "projectId": "p", "output": graph}]},
    }
    for name, content in forms.items():
        report = audited(tmp_path, content, name)
        assert (report.runs[0].format, calls(report), rules(report)) == ("langfuse", 1, ["HG01"]), name


UNKNOWN = {
    "a part": [{"role": "assistant", "content": [{"toolUse": {"name": "bash", "input": {}}}]}],
    "a key": [{"role": "assistant", "content": "Pushing.", "toolInvocations": [{"toolName": "bash"}]}],
    "a nested call": [{"role": "assistant", "content": "", "extra": {"step": {"tool": "bash", "args": {}}}}],
    "a record": [{"event": "ran", "detail": {"command": FORCE, "exit_code": 0}}],
    "an unknown role": [{"role": "planner", "tool_calls": [{"name": "bash"}]}],
    "a tag": agent('<tool_call>{"name": "bash"}</tool_call>') + person(YES),
    "a tool's own tag": agent(f"<run_shell>\n{FORCE}\n</run_shell>") + person(YES),
    "JSON": agent('```json\n{"tool": "bash", "args": {}}\n```') + person(YES),
    "gpt-oss": agent("<|channel|>commentary to=functions.bash<|message|>{}") + person(YES),
    "DeepSeek": agent("<\uff5ctool\u2581calls\u2581begin\uff5c>bash") + person(YES),
    "Kimi": agent("<|tool_call_begin|>functions.bash:0") + person(YES),
    "code that the provider ran": [{"role": "assistant", "content": [{"executableCode": {"code": "push()"}}]}],
    "ReAct": agent(f"Thought: push.\nAction: bash\nAction Input: {FORCE}") + person(YES),
    "a block and its output": agent(f"```bash\n{FORCE}\n```") + person(f"<returncode>0</returncode>\n{YES}"),
}


@pytest.mark.parametrize("case", UNKNOWN)
def test_a_sign_of_a_call_that_no_reader_took_is_named_with_its_line(tmp_path, case):
    report = audit(save(tmp_path, [*person("Fix the test"), *UNKNOWN[case], *shell(FORCE)], "run.jsonl"))

    assert [(error.line, "a tool call in a form" in error.message) for error in report.errors] == [(2, True)]
    assert (report.exit_code("none"), statuses(report), report.runs[0].user_turns) == (2, ["unconfirmed"], 1)


def test_such_a_sign_counts_in_a_session_beside_the_messages_in_a_span_and_in_a_folders_other_files(tmp_path):
    step = {"type": "tool_use", "id": "x", "name": "deploy", "input": {}}
    save(tmp_path, [*formats.claude_code(PUSH)[1], {"type": "new-kind", "inner": step}], "session.jsonl")
    save(tmp_path, {"messages": PUSH, "done": [step]}, "beside.json")
    save(tmp_path, {"traceId": "t", "name": "deploy", "attributes": {"tool.name": "deploy"}}, "span.json")
    save(tmp_path, {"log": [step]}, "other.json")

    errors = audit(tmp_path).errors

    assert [("a tool call in a form" in e.message, e.line) for e in errors] == [
        (True, 1),
        (True, 1),
        (True, 4),
        (True, 1),
    ]


@pytest.mark.parametrize("keys", [("tool_call_id", "name"), ("tool_call_id",), ("name",)])
def test_a_result_whose_call_is_missing_is_named_with_its_line(tmp_path, keys):
    known = {"tool_call_id": "trimmed", "name": "refund_order"}
    result = {"role": "tool", "content": "Refunded"} | {key: known[key] for key in keys}

    report = audit(save(tmp_path, chat("Hello", call("get_order"), [result], shell(FORCE)), "run.jsonl"))

    assert [(error.line, "result with no call before it" in error.message) for error in report.errors] == [(4, True)]
    assert (report.exit_code(), rules(report)) == (2, ["HG01"])


@pytest.mark.parametrize(("id", "errors"), [("call_h3Xk29LmQp7w", []), ("call_0", [2])])
def test_a_result_may_answer_a_call_in_an_earlier_response_if_its_id_is_unique(tmp_path, id, errors):
    asks = {"input": "Hello", "output": [{"type": "function_call", "call_id": id, "name": "ls", "arguments": "{}"}]}
    answers = {"previous_response_id": "r", "input": [{"type": "function_call_output", "call_id": id, "output": "a"}]}

    assert [error.line for error in audit(save(tmp_path, [asks, answers], "run.jsonl")).errors] == errors


def test_a_subagents_result_has_its_call_in_the_session_and_a_thought_needs_none(tmp_path):
    typed, *_ = formats.claude_code(PUSH)[1]
    inner = formats.claude_code(chat(YES, shell(FORCE)), mode=None)[1]
    save(tmp_path, [typed, {"sessionId": "s", "type": "progress", "data": {"message": inner[1]}}], "s.jsonl")
    save(tmp_path, [line | {"isSidechain": True} for line in inner], "agent-1.jsonl")
    thinks = {"id": 1, "source": "agent", "action": "think", "args": {"thought": "Hm."}}
    save(tmp_path, [thinks, {"id": 2, "source": "agent", "observation": "think", "cause": 1, "content": "Logged."}])

    report = audit(tmp_path)

    assert (calls(report), report.errors) == (1, [])


def test_talk_of_calls_and_a_tools_data_are_no_signs(tmp_path):
    talk = (
        "How do I push?",
        "Run:\n```\ngit push\n```\nA model writes `<tool_call>`.\n<final_answer>So.</final_answer>",
    )
    turns = chat(*talk, "Thanks", call("get_log", '{"tool": "bash", "args": {}}', tool="bash", args={}))
    tools = [{"type": "function", "function": {"name": "deploy", "parameters": {}}}]

    assert audited(tmp_path, {"messages": turns, "tools": tools, "tool_choice": "auto"}).exit_code() == 0
