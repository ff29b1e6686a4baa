"""The entry point. A host runs `handraise hook --host` before every tool call, so that goes round even click."""

import gc
import sys

# Hosts run the tool when a hook fails, so this one denial depends on no import.
_BROKEN = (
    '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": '
    '"handraise cannot be loaded (%s), so the call did not run. Your person needs to install it again."}}'
)


def main() -> None:
    gc.set_threshold(100_000)  # Most of a command's start goes on imports, which leave nothing to collect.
    args = sys.argv[1:]
    if len(args) > 1 and args[0] == "hook" and args[1].startswith("--") and "--help" not in args:
        _hook(args[1:])
    else:
        from handraise.cli.group import run

        run()


def _hook(options: list[str]) -> None:
    try:
        from handraise.hosts.coding.hook import run
    except Exception as error:
        print(_BROKEN % type(error).__name__)
    else:
        run(options)
