"""A multi-turn support chat over documents. A held answer gets a holding message, and is delivered when decided."""

import re
import sys
import uuid
from pathlib import Path

import handraise
from handraise.core.text import visible

HERE = Path(__file__).parent
DOCUMENTS = {path.stem: path.read_text("utf-8") for path in sorted((HERE / "documents").glob("*.txt"))}
PATIENCE = 10
"""Seconds before the customer gets a holding message."""


def words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


def retrieve(text: str) -> list[dict[str, str]]:
    """The two documents that share most words with the text. Put your own search here."""
    ranked = sorted(DOCUMENTS, key=lambda title: -len(words(text) & words(f"{title} {DOCUMENTS[title]}")))
    return [{"title": title, "text": DOCUMENTS[title]} for title in ranked[:2]]


def main() -> None:
    conversation = str(uuid.uuid4())
    messages: list[dict[str, str]] = []
    with handraise.blocking(handraise.embed(HERE / "handraise.toml")) as client:
        print("Ask about hours, delivery or returns. Ctrl-D ends the chat.", flush=True)
        for query in filter(None, map(str.strip, sys.stdin)):
            recent = " ".join(message["content"] for message in messages[-2:])
            context = {"messages": messages, "documents": retrieve(f"{recent} {query}")}
            response = client.ask("support", query, context=context, conversation=conversation, wait=PATIENCE)
            if response.status != "done":
                print("Acme: One moment, I am checking with a colleague.", flush=True)
                response = client.wait_for(response.id)
            print(f"Acme: {visible(response.answer)}", flush=True)
            messages += [{"role": "user", "content": query}, {"role": "assistant", "content": response.answer}]


if __name__ == "__main__":
    main()
