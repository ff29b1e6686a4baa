"""The command that `forked()` gives. It imports next to nothing, since it is there to start fast."""

import marshal
import os
import signal
import socket
import sys
from contextlib import suppress

PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main(address, modules, *args):
    def pass_on(number, _):
        with suppress(ProcessLookupError):
            os.kill(pid, number)

    signal.pthread_sigmask(signal.SIG_BLOCK, PASSED_ON)
    with socket.socket(socket.AF_UNIX) as server, server.makefile() as replies:
        server.connect(address)
        socket.send_fds(server, [b"."], [0, 1, 2])
        server.sendall(marshal.dumps((modules, args, os.getcwd(), dict(os.environ))))  # noqa: PTH109
        pid = int(replies.readline())
        for number in PASSED_ON:
            signal.signal(number, pass_on)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, PASSED_ON)
        os.symlink(str(pid), note := f"{address.rpartition('/')[0]}/{os.getpid()}")  # noqa: PTH211
        code = int(replies.readline())
        os.unlink(note)  # noqa: PTH108
    if code < 0:
        if code != -signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    sys.exit(code)


main(*sys.argv[1:])
