"""Checking, before an upgrade, that this version can carry on workflows that an earlier one began."""

import os
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING

from handraise.core.errors import Invalid

if TYPE_CHECKING:
    from temporalio.client import WorkflowHandle
    from temporalio.worker import WorkflowRunner

_RUN_BY_WORKFLOWS = ("handraise.workflows.", "handraise.core.drafting.loop", "handraise.core.drafting.gate")


async def save_history(handle: "WorkflowHandle[object, object]", path: str | os.PathLike[str]) -> None:
    """Write what `temporal workflow show --output json` would. A history holds drafts, so keep it private."""
    Path(path).write_text((await handle.fetch_history()).to_json(), "utf-8")


async def replay(*paths: str | os.PathLike[str]) -> int:
    """Replay history files, or folders of them, and return how many. Raises if one no longer fits the code."""
    from temporalio.client import WorkflowHistory
    from temporalio.worker import Replayer

    from handraise.runtime.build import BUILD_ID
    from handraise.runtime.connection import data_converter, keys_for
    from handraise.worker import WORKFLOWS
    from handraise.workflows.interceptors import PlainFailures

    files = [file for path in map(Path, paths) for file in (sorted(path.rglob("*.json")) if path.is_dir() else [path])]
    if not files:
        raise Invalid("There are no history files (*.json) to replay.")
    converter = data_converter()
    replayer = Replayer(
        workflows=WORKFLOWS,
        build_id=BUILD_ID,
        data_converter=converter,
        workflow_runner=_sandbox(),
        interceptors=[PlainFailures()],
    )
    read: list[Path] = []

    async def histories() -> AsyncIterator[WorkflowHistory]:
        for file in files:
            read.append(file)
            history = WorkflowHistory.from_json(file.stem, file.read_text("utf-8-sig"))
            # Temporal's replayer would wait without end for such a history.
            if not (history.events and history.events[0].workflow_execution_started_event_attributes.task_queue.name):
                raise Invalid(f"{file} is not a whole history: it must begin with the workflow's start.")
            keys_for(history, converter)
            yield history

    try:
        # In one call, since each call first loads every workflow into the sandbox.
        await replayer.replay_workflows(histories())
    except Exception as error:
        if read:
            error.add_note(f"While replaying {read[-1]}")
        raise
    return len(files)


def _sandbox() -> "WorkflowRunner":
    """It imports anew the code that workflows run, and fails any use there of a clock, chance or the outside world."""
    from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

    ours = [name for name in sys.modules if name.startswith("handraise.")]
    # To pass a package through would be to pass all that is in it.
    rest = [name for name in ours if not (name.startswith(_RUN_BY_WORKFLOWS) or hasattr(sys.modules[name], "__path__"))]
    return SandboxedWorkflowRunner(restrictions=SandboxRestrictions.default.with_passthrough_modules(*rest))
