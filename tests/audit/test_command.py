import json
import re
import shlex
import subprocess
import sys

import jsonschema
import pytest
from click.testing import CliRunner

from handraise.cli.audit import audit
from handraise.config import Config
from handraise.core.rules import apply_rules
from tests.support.data import ROOT
from tests.support.manual import blocks, text_of
from tests.support.transcripts import call, chat, save, shell

SARIF_SCHEMA = ROOT / "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
PAGE = text_of("audit")
EMAIL = call("send_email", to="bob@example.org")
RUN = chat("Hello", call("get_order", order_id="ORD-1"), EMAIL, EMAIL)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, RUN)


def run(line, stdin=None):
    return CliRunner().invoke(audit, shlex.split(line), input=stdin, catch_exceptions=False)


@pytest.mark.parametrize(
    ("flags", "shown", "status"),
    [
        ("", "HG02 HG08 HG02 HG08", 1),
        ("--burst 2 --disable HG08 hg02", "HG03", 1),
        ("--safe nothing 'SEND_*'", "", 0),
        ("--require 'get_*' --safe send_email --window 2", "HG02 HG08", 1),
        ("--min-severity critical", "", 1),
        ("--fail-on critical --min-severity high", "HG02 HG02", 0),
        ("--fail-on none --min-severity high", "HG02 HG02", 0),
        ("--disable HG02", "HG08 HG08", 0),
        ("--disable HG02 --fail-on any", "HG08 HG08", 1),
    ],
)
def test_flags_and_exit_codes(flags, shown, status):
    result = run(f"run.json {flags} --json")

    assert (" ".join(f["rule"] for f in json.loads(result.stdout)["findings"]), result.exit_code) == (shown, status)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "Name a transcript"),
        ("run.json gone.json", "gone.json cannot be read"),
        ("run.json --window 0", "window must be at least 1"),
        ("run.json --burst 1", "burst must be at least 2"),
        ("run.json --disable HG99", "no rule HG99"),
        ("run.json --json --sarif", "Choose one"),
        ("--safe 'get_*' run.json", "Name the transcripts first"),
        ("run.json --sarif-file run.json", "one of the transcripts"),
    ],
)
def test_a_mistake_is_named_and_exits_with_2(line, cause):
    result = run(line)

    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert "No findings" not in result.stdout


def test_json_has_the_promised_fields_from_standard_input():
    document = json.loads(run("- --json", "\n".join(map(json.dumps, RUN))).stdout)

    assert document["runs"] == [
        {"source": "-", "line": 1, "format": "openai-chat", "events": 7, "tool_calls": 3, "user_turns": 1}
    ]
    finding = document["findings"][0]
    assert {"tool", "version"} <= document.keys() and {"title", "message", "detail"} <= finding.keys()
    named = ("rule", "severity", "source", "tool", "turn", "message_index", "line")
    assert [finding[name] for name in named] == ["HG02", "high", "-", "send_email", 4, 3, 4]


def test_sarif_is_valid_tagged_and_has_real_lines(tmp_path):
    save(tmp_path, RUN, "a run#1.jsonl")
    validator = jsonschema.Draft4Validator(json.loads(SARIF_SCHEMA.read_text()))

    document = json.loads(run("'a run#1.jsonl' gone.json --sarif").stdout)

    validator.validate(document)
    validator.validate(json.loads(run("run.json --sarif --safe '*'").stdout))
    assert not validator.is_valid(document | {"version": "2"})
    [audited] = document["runs"]
    place = {"artifactLocation": {"uri": "a%20run%231.jsonl"}, "region": {"startLine": 4}}
    assert audited["results"][0]["locations"] == [{"physicalLocation": place}]
    assert not audited["invocations"][0]["executionSuccessful"]
    for rule in audited["tool"]["driver"]["rules"]:
        assert {"OWASP-LLM06", "OWASP-ASI09", "OWASP-ASI10"} <= set(rule["properties"]["tags"])


@pytest.mark.parametrize("flag", ["", "--json", "--sarif", "--tool-rules"])
def test_no_output_holds_a_secret_or_drives_the_terminal(tmp_path, flag):
    key, escape = "ghp_" + "a1B2" * 9, "\x1b]0;title\x07"
    turns = (
        *(f"My key is {key} {escape}", f"Shall I push with {key} {escape}?", f"No {key}"),
        shell(f"git push https://ann:hunter2pass@example.org/a.git {escape}"),
        call(f"send.{key}", password="hunter2pass", note=escape, cut="x" * 130 + f" {key}"),
        call(f"send_{escape}", headers={"Authorization": f"Bearer {key}"}),
    )
    save(tmp_path, chat(*turns))

    output = run(f"run.json {flag}").output

    assert "send_" in output
    assert not re.search("a1B2|hunter2|\x1b|\x07", output)


def test_the_tool_rules_load_as_config_and_hold_the_calls_found(tmp_path):
    tools = ["send_email", "mcp__pay__refund", "delete[0]", 'send "it"', "post_ü"]
    save(tmp_path, chat("Hello", call("get_order"), *map(call, tools)))
    printed = run("run.json --tool-rules --agent support").stdout

    def effects(toml):
        (tmp_path / "handraise.toml").write_text(toml)
        rules = Config.load("handraise.toml").agent("support").tools
        return [apply_rules(rules, tool, {}).effect for tool in ("get_order", *tools)]

    # Beside a rule that allows everything, only the printed rules can be what holds a call.
    assert effects(printed + 'allow = ["*"]\n') == ["allow"] + ["ask"] * 5
    assert effects(printed.replace("# allow", "allow")) == ["allow"] + ["ask"] * 5


def test_the_manual_shows_what_the_command_prints(tmp_path):
    offer = ("My kettle arrived broken. It is order ORD-1042.", "I can refund $50 for ORD-1042. Shall I go ahead?")
    save(tmp_path, chat(*offer, "Yes please", call("refund_order", order_id="ORD-1042", amount=500)), "chat.jsonl")
    names = {}

    exec(*blocks("audit", "python"), names)

    assert f"```text\n{run('chat.jsonl').stdout}```" in PAGE
    assert f"```toml\n{run('chat.jsonl --tool-rules --agent support').stdout}```" in PAGE
    assert names["report"].exit_code() == 1
    assert re.findall(r"^\| (HG\d\d) \| (\w+)", PAGE, re.M) == re.findall(
        r"(HG\d\d) +(\w+)", run("--list-rules").stdout
    )


def test_it_loads_no_server_and_no_sdk():
    script = "import sys, handraise.cli.audit; print({'temporalio', 'openai', 'sqlalchemy', 'httpx2'} & {*sys.modules})"

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
