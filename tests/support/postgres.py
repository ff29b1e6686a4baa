"""A throwaway Postgres server, from the binaries on this machine."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.ports import spare_ports


def postgres_folder():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Postgres:
    def __init__(self, folder):
        self.folder = Path(folder)
        [self.port] = spare_ports(1)
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}"
        # Postgres refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        self.run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")

    def run(self, program, *args):
        command = [postgres_folder() / program, *args]
        return subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)

    def ask(self, program, *args):
        """A client needs no other user. To change user, Python would first copy this whole process."""
        command = [postgres_folder() / program, "-h", "127.0.0.1", "-p", str(self.port), "-U", "postgres", *args]
        subprocess.run(command, check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -k {self.folder} -h 127.0.0.1 -c fsync=off -c max_connections=300"
        options += " -c autovacuum=off -c jit=off -c full_page_writes=off -c checkpoint_flush_after=0"
        self.run("pg_ctl", "-D", "data", "-l", "log", "-w", "-o", options, "start")

    def stop(self):
        """As abruptly as a crash."""
        self.run("pg_ctl", "-D", "data", "-m", "immediate", "stop")

    def new_database(self, name=None, template="template1"):
        name = name or f"test_{os.urandom(6).hex()}"
        self.ask("createdb", "-T", template, name)
        return f"{self.url}/{name}"

    def drop(self, url):
        """Soon after use, its hundreds of files have not reached the disk, and go at no cost."""
        self.ask("dropdb", "--force", url.rpartition("/")[2])


@contextmanager
def postgres_server():
    with tempfile.TemporaryDirectory(prefix="handraise-pg-") as folder:
        server = Postgres(folder)
        server.start()
        try:
            yield server
        finally:
            server.stop()
