"""What the model reads. Some hosts show it only the text and some only the structure, so each stands alone."""

from collections.abc import Sequence
from typing import Any

from mcp.types import CallToolResult, TextContent

from handraise.core.tasks import Inbox, Response, Task
from handraise.core.text import counted, excerpt


def _some(number: int, noun: str) -> str:
    return counted(number, noun) if number else f"no {noun}s"


def summary(inbox: Inbox) -> str:
    said = f"This conversation has {_some(len(inbox.open), 'open task')}"
    said += f" and {_some(len(inbox.unread), 'unread response')}."
    return f"{said} Read each response, then pass its id to acknowledge_responses." if inbox.unread else said


def _task_data(task: Task) -> dict[str, Any]:
    deadline = task.deadline and f"{task.deadline:%Y-%m-%d %H:%M:%S} UTC"
    data = {"id": task.id, "kind": task.task_kind, "title": task.title, "options": task.options, "deadline": deadline}
    return {key: value for key, value in data.items() if value}


def _task_line(task: Task) -> str:
    options = f" Options: {' | '.join(task.options)}." if task.options else ""
    expiry = f" Expires {_task_data(task)['deadline']}." if task.deadline else ""
    return f'- {task.id} ({task.task_kind}): "{task.title}"{options}{expiry}'


def _ending(task: Task) -> str:
    if (response := task.response) is None:
        return "expired with no response" if task.outcome == "expired" else "withdrawn"
    return ": ".join(excerpt(part, 500) for part in (response.result, response.answer, response.note) if part)


def result(
    message: str,
    *,
    link: str,
    handle: str | None,
    task: Task | None = None,
    waiting: Sequence[Task] | None = None,
    responses: Sequence[Response] | None = None,
    closed: Sequence[Task] = (),
) -> CallToolResult:
    if handle:
        message += f' Pass inbox="{handle}" to every handraise tool in this conversation.'
    data: dict[str, Any] = {"message": message, "dashboard": link} | ({"inbox": handle} if handle else {})
    parts = [message]
    if task:
        data["task"] = _task_data(task)
    if responses is not None:
        fields = {"id", "task", "title", "result", "answer", "note"}
        data["responses"] = [response.model_dump(include=fields, exclude_none=True) for response in responses]
        parts += [response.as_text() for response in responses]
    if waiting is not None:
        data["open"] = [_task_data(one) for one in waiting]
    if waiting:
        parts.append("\n".join(["Open tasks:", *map(_task_line, waiting)]))
    if closed:
        data["closed"] = [{"id": one.id, "title": one.title, "ending": _ending(one)} for one in closed]
        parts.append("\n".join(["Closed lately:", *(f'- "{one.title}": {_ending(one)}' for one in closed)]))
    parts.append(f"Your person can respond at {link} or with `handraise review`.")
    return CallToolResult(content=[TextContent(type="text", text="\n\n".join(parts))], structured_content=data)
