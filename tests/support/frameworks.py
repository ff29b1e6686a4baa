"""Agent frameworks' own scripted models, making one tool call a turn."""

import agents
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

agents.set_tracing_disabled(True)


class Scripted(GenericFakeChatModel):
    def bind_tools(self, *_, **__):
        return self


def chat_model(turns):
    calls = [AIMessage("", tool_calls=[{"name": "refund", "args": args, "id": id}]) for id, args in turns]
    return Scripted(messages=iter([*calls, AIMessage("Done.")]))


def openai_agent(turns, tools):
    script = [*([function_call("refund", args, call_id=id)] for id, args in turns), [assistant_message("Done.")]]
    return agents.Agent(name="support", model=ScriptedModel(script), tools=tools)
