"""Is it a good Chuck Norris joke? Pass jokes as arguments."""

import asyncio
import sys
from pathlib import Path

import handraise
from handraise.core.text import visible


async def main(jokes: list[str]) -> None:
    async with handraise.embed(Path(__file__).with_name("handraise.toml")) as client:
        for response in await asyncio.gather(*(client.ask("referee", joke) for joke in jokes)):
            # `choice` is "YES" or "NO", or None where the answer is the refusal.
            print(f"{response.choice or '-':<3} | {response.outcome} | {visible(response.answer or '')}")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
