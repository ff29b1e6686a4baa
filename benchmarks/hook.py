"""How long the hook takes as a whole process, and how many recorded tool calls it would ask about.

python benchmarks/hook.py time [--runs 50]
python benchmarks/hook.py asks [--data FOLDER] [--only GLOB]
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from handraise.audit.scan import calls_in
from handraise.hosts.detached import HANDRAISE

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "transcripts"
HOOK = [*HANDRAISE, "hook", "--host", "claude-code"]
PROJECT = "/home/ann/shop"


def run(command: list[str], event: dict[str, object], home: str) -> str:
    """As at an interactive Claude Code, so that a risky call gets `ask` and starts no service."""
    environment = {"HOME": home, "PATH": os.environ["PATH"], "CLAUDE_CODE_SESSION_ATTENDED": "1"}
    sent = json.dumps({"session_id": "benchmark", "cwd": PROJECT} | event)
    return subprocess.run(command, input=sent, env=environment, capture_output=True, text=True, check=True).stdout


def tool_call(tool: str, arguments: dict[str, object]) -> dict[str, object]:
    return {"hook_event_name": "PreToolUse", "permission_mode": "default", "tool_name": tool, "tool_input": arguments}


def timings(runs: int, home: str) -> None:
    write = tool_call("Write", {"file_path": f"{PROJECT}/big.py", "content": "x = 1\n" * 170_000})
    cases = {
        "Python alone": ([sys.executable, "-c", "pass"], {}),
        "Read a file": (HOOK, tool_call("Read", {"file_path": f"{PROJECT}/cart.py"})),
        "Write 1 MB": (HOOK, write),
        "A shell line": (HOOK, tool_call("Bash", {"command": "git status && pytest -q tests/ 2>&1 | tail -20"})),
        "A prompt, with no service": (HOOK, {"hook_event_name": "UserPromptSubmit", "prompt": "Go on."}),
    }
    print("| Case | Median | 95th percentile | Median CPU |\n| --- | --- | --- | --- |")
    for name, (command, event) in cases.items():
        if output := run(command, event, home):  # This one also warms the caches.
            sys.exit(f"{name} was not passed in silence: {output}")
        wall, cpu = [], []
        for _ in range(runs):
            began, used = time.perf_counter(), _cpu()
            run(command, event, home)
            wall.append(time.perf_counter() - began)
            cpu.append(_cpu() - used)
        figures = (
            statistics.median(wall),
            statistics.quantiles(wall, n=20, method="inclusive")[-1],
            statistics.median(cpu),
        )
        print(f"| {name} | {' | '.join(f'{figure * 1000:.0f} ms' for figure in figures)} |")


def _cpu() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def asks(data: Path, only: str, home: str) -> None:
    print("| Transcripts | Calls | Asked about | Which |\n| --- | --- | --- | --- |")
    for folder in sorted(data.glob(only)):
        calls = []
        for path in folder.glob("*.json*"):
            conversations, problems = calls_in(str(path))
            if problems:
                sys.exit(str(problems[0]))
            calls += [call for conversation in conversations for call in conversation]
        asked: Counter[str] = Counter()
        for call in calls:
            if output := run(HOOK, tool_call(call.tool, call.arguments) | {"cwd": call.cwd or PROJECT}, home):
                if json.loads(output)["hookSpecificOutput"]["permissionDecision"] != "ask":
                    sys.exit(f"The hook failed on {call.tool}: {output}")
                asked[call.tool] += 1
        if calls:
            which = ", ".join(f"{tool} {count}" for tool, count in asked.most_common())
            print(f"| {folder.name} | {len(calls)} | {asked.total()} | {which} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["time", "asks"])
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--data", type=Path, default=DATA, help="A folder of folders of transcripts.")
    parser.add_argument("--only", default="*", help="Which of those folders.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        if options.what == "time":
            timings(options.runs, home)
        elif options.data.is_dir():
            asks(options.data, options.only, home)
        else:
            parser.error(f"{options.data} is not a folder")


if __name__ == "__main__":
    main()
