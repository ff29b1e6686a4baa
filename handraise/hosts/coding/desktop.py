"""A notice on the desktop, since a hook has no terminal in which to say that it waits."""

import os
import subprocess
import sys
from contextlib import suppress

TITLE = "A coding agent waits for you"


def notify(text: str) -> None:
    if sys.platform == "darwin":
        script = ["on run given", "display notification (item 2 of given) with title (item 1 of given)", "end run"]
        command = ["osascript", *(word for line in script for word in ("-e", line))]
    elif os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        command = ["notify-send", "--app-name=handraise", "--"]
    else:
        return
    with suppress(OSError):
        nothing = subprocess.DEVNULL
        subprocess.Popen([*command, TITLE, text], stdin=nothing, stdout=nothing, stderr=nothing)
