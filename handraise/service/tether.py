"""Keep a command running for exactly as long as our standard input stays open.

This runs as a process of its own. However its parent dies, the pipe closes, so no server is left behind.
"""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress


def main(command: list[str]) -> int:
    orphaned = threading.Event()
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL)

    def watch() -> None:
        sys.stdin.buffer.read()
        orphaned.set()
        # The databases are safe against a kill, and a polite stop waits seconds for long polls.
        with suppress(OSError):
            child.kill()

    threading.Thread(target=watch, daemon=True).start()
    while True:
        code = child.wait()
        if code >= 0 or orphaned.is_set():  # It gave up by itself, as with a port that is taken.
            return code
        time.sleep(0.2)
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        if orphaned.is_set():
            child.kill()


if __name__ == "__main__":
    os._exit(abs(main(sys.argv[1:])))  # At once: a thread may still be reading standard input.
