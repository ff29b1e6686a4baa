"""What it means to read, write or delete a path. Paths are compared as text: no link is followed."""

import posixpath
import re
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from handraise.core.risk import own
from handraise.core.risk.expansion import FRESH_FOLDER, GAP, SOMETHING
from handraise.core.risk.names import READS_SECRETS
from handraise.core.risk.tiers import EDITS, READS, Risk, Surroundings, critical, high, low, words, worst

MAX_PATH = 4096
_UNKNOWN_HOME = "/home/~"
_UNKNOWN_PROJECT = "/~/~/~/project"
_SYSTEM = words("etc usr bin sbin lib lib64 boot dev proc sys var opt system library applications private windows")
_WINDOWS_SYSTEM = r"/./(windows|program files[^/]*|programdata)(/|$)"
_SCRATCH = ("/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/private/var/folders", "/dev/shm")
_STREAMS = r"/dev/(null|stdout|stderr|tty|fd/\d+)"
_DISKS = r"/dev/(sd|hd|vd|xvd|nvme|mmcblk|r?disk|md|dm-|mapper/|loop|mem)"
_HOMES = r"(/home/[^/]+|/users/[^/]+|/root|/./users/[^/]+)"

_SECRET_PATHS = words("""
    .ssh .aws .gnupg .kube/config .azure .config/gcloud .config/gh/hosts.yml .docker/config.json .netrc .pgpass
    .my.cnf .pypirc .git-credentials .vault-token .password-store etc/shadow etc/gshadow library/keychains
    .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .cargo/credentials.toml run/secrets
    .terraform.d/credentials.tfrc.json .env id_rsa id_ed25519 id_ecdsa id_dsa""")
_SECRET_NAMES = (
    r"\.env\..+|.+\.(env|pem|key|p12|pfx|jks|keystore|tfstate|kdbx)|\.?(secrets?|credentials)\.(json|ya?ml|toml|txt)"
    r"|service.?account.{0,80}\.json"
)
_NOT_SECRET = r"example|sample|template|\.dist$|\.pub$|defaults|known_hosts$|public|cert|chain|^process\.env$|^os\.env$"
_ENVIRONMENTS = words("venv bin lib scripts")
_REMADE = words("""
    __pycache__ node_modules .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .next .nuxt .turbo
    .parcel-cache .svelte-kit htmlcov .coverage .ds_store""")
_REMADE_ENDINGS = (".pyc", ".pyo", ".o", ".class", ".egg-info", ".tmp", ".orig", ".rej", ".swp")
_DATA_ENDINGS = (".db", ".sqlite", ".sqlite3", ".dump", ".rdb")

_UNKNOWN_TARGET = "a path that is known only when it runs"
WIPES = critical("delete", "Deletes the project, its history, a home folder or part of the system")


def _plain(path: str) -> str:
    """Windows paths too, as `/c/users/...`."""
    return re.sub(r"^([A-Za-z]):(/|$)", r"/\1/", re.sub(r"[/\\]+", "/", path))


def _under(path: str, folder: str) -> bool:
    if re.match("/[A-Za-z](/|$)", folder):  # Windows ignores case.
        path, folder = path.lower(), folder.lower()
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def _is_glob(name: str) -> bool:
    return "*" in name or "?" in name or "[" in name


def _may_be(part: str, name: str, *, last: bool) -> bool:
    """Whether a component is `name`, or a glob that aims at it: `.handr*` does, `*` and `*.toml` do not."""
    if not _is_glob(part) or len(part) > 64 or (name[0] == "." and part[0] != "."):
        return part == name
    aimed = len(re.findall(r"[a-z]", part[1:].rsplit(".", 1)[0])) >= 2 or (not last and part[0] == ".")
    return aimed and fnmatchcase(name, part)


def _holds(path: str, run: str) -> bool:
    """Whether a lower-case path has this run of components in it."""
    if not _is_glob(path):
        return f"/{run}/" in f"/{path}/"
    parts, names = path.split("/"), run.split("/")
    return any(
        _may_be(parts[start], names[0], last=start == len(parts) - 1)
        and all(len(p) <= 64 and fnmatchcase(name, p) for p, name in zip(parts[start + 1 :], names[1:], strict=False))
        for start in range(len(parts) - len(names) + 1)
    )


@dataclass(frozen=True)
class Places:
    """The surroundings with every blank filled in, seen from one working directory."""

    surroundings: Surroundings
    project: str
    home: str
    cwd: str

    @classmethod
    def of(cls, surroundings: Surroundings) -> "Places":
        project = posixpath.normpath(_plain(str(surroundings.project or surroundings.cwd or _UNKNOWN_PROJECT)))
        home = posixpath.normpath(_plain(str(surroundings.home or _UNKNOWN_HOME)))
        return cls(surroundings, project, home, project).at(str(surroundings.cwd or "."))

    def at(self, folder: str) -> "Places":
        return replace(self, cwd=self.resolve(folder))

    def variables(self) -> dict[str, str]:
        """The variables whose usual values matter."""
        in_home = {"XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state", "XDG_CONFIG_HOME": ".config"}
        in_home |= {"CODEX_HOME": ".codex", "CLAUDE_CONFIG_DIR": ".claude", "LOCALAPPDATA": "AppData/Local"}
        known = {"HOME": self.home, "TMPDIR": "/tmp", "CLAUDE_PROJECT_DIR": self.project, "IFS": " "}
        return known | {name: f"{self.home}/{folder}" for name, folder in in_home.items()}

    def resolve(self, path: str) -> str:
        """An absolute path, or one that starts with a gap."""
        path = _plain(path.removeprefix("file://"))
        if path.startswith("~"):
            user, _, rest = path[1:].partition("/")
            path = f"{'/home/' + user if user else self.home}/{rest}"
        path = path if path.startswith(("/", GAP)) else f"{self.cwd.rstrip('/')}/{path}"
        normal = posixpath.normpath(path)
        known = len(normal) <= MAX_PATH and normal.startswith(("/", GAP))
        return normal if known else f"{SOMETHING}/{normal[-MAX_PATH:]}"

    def in_project(self, path: str) -> bool:
        """For a resolved path. Where no project is known, any path that could be in one counts."""
        if self.project != _UNKNOWN_PROJECT and not re.fullmatch(f"/|{_HOMES}", self.project.lower()):
            return _under(path, self.project)
        if self.project == _UNKNOWN_PROJECT and _under(path, "/~"):
            return _under(path, self.project)
        lower = path.lower()
        if self.project == _UNKNOWN_PROJECT and re.fullmatch(f"{_HOMES}/[^/]*|/[^/]*", lower):
            return False
        elsewhere = lower.split("/")[1:2] in ([name] for name in _SYSTEM) or re.match(rf"{_HOMES}/(\.|library/)", lower)
        elsewhere = elsewhere or re.match(_WINDOWS_SYSTEM, lower)
        return not elsewhere and _under(path, "/" if self.project == _UNKNOWN_PROJECT else self.project)

    def _is_scratch(self, path: str) -> bool:
        in_temp = re.match(f"{_HOMES}/appdata/local/temp/.", path.lower())
        return bool(in_temp) or any(_under(path, folder) and path != folder for folder in _SCRATCH)

    def touching(self, path: str) -> Risk | None:
        """The risk of naming a path at all."""
        lower = self.resolve(path).lower()
        if any(_under(lower, self.resolve(str(each)).lower()) for each in self.surroundings.own_paths):
            return own.FILES
        return next((risk for run, risk in own.PATHS.items() if _holds(lower, run)), None)

    def is_secret(self, path: str) -> bool:
        lower = self.resolve(path).lower()
        parts = lower.split("/")
        if re.search(_NOT_SECRET, parts[-1]) or lower.endswith(("/.ssh/config", "/.aws/config")):
            return False
        if ".env" in parts[:-1] and _ENVIRONMENTS & set(parts):
            return False
        return bool(
            any(_holds(lower, run) for run in _SECRET_PATHS)
            or (len(parts[-1]) < 256 and re.fullmatch(_SECRET_NAMES, parts[-1]))
            or re.fullmatch(rf"/proc/[^/]+/environ|{_HOMES}/\.npmrc", lower)
        )

    def reading(self, path: str) -> Risk:
        return self.touching(path) or (READS_SECRETS if self.is_secret(path) else READS)

    def writing(self, path: str) -> Risk:
        full = self.resolve(path)
        lower = full.lower()
        if touched := self.touching(path):
            return touched
        if lower.endswith("/*.toml"):
            return own.FILES
        if posixpath.basename(lower) in own.HOST_FOLDERS:
            return own.HOOKS
        if any(_holds(lower, run) for run in own.CODE_PATHS):
            return own.CLI
        if re.fullmatch(_STREAMS, full):
            return READS
        if re.match(_DISKS, full):
            return critical("delete", "Writes straight to a disk")
        if full.startswith(("/dev/tcp/", "/dev/udp/")):
            return high("send", "Sends data over the network")
        if re.search(r"/\.ssh(/|$)|^(/private)?/etc/(sudoers|passwd|shadow|ssh/|pam\.d)", lower):
            return critical("change", "Changes who can sign in to this machine")
        if re.search(r"/\.git(/hooks(/|$)|/config$|$)", lower):
            return high("change", "Changes git's hooks or settings, which can run commands later")
        if self.in_project(full):
            return EDITS
        if self._is_scratch(full) or re.search(r"/\.claude/(plans|todos|projects/[^/]+/memory)/", lower):
            return low("edit", "Writes a scratch file")
        return high("change", f"Writes to {_UNKNOWN_TARGET}" if full[0] == GAP else "Writes outside the project")

    def overwriting(self, path: str) -> Risk:
        """A redirect or a copy, which replaces all that was there."""
        full = self.resolve(path)
        loses = full.lower().endswith(_DATA_ENDINGS) and self.in_project(full)
        return worst([self.writing(path), high("delete", "Overwrites a database file") if loses else None])

    def is_vital(self, path: str) -> bool:
        """Whether this is, or is all that is in, the project, a home folder or a part of the system."""
        full = re.sub(rf"(/(\.?\*+|{SOMETHING}))+$", "", self.resolve(path)[:256]) or "/"
        lower = full.lower()
        if _under(self.project, full) or _under(self.home, full) or re.fullmatch(rf"{_HOMES}|.*/\.git", lower):
            return True
        if self._is_scratch(full) or full in _SCRATCH or full[0] == GAP:
            return False
        is_system = lower.count("/") == 1 or lower.split("/")[1] in _SYSTEM or re.match(_WINDOWS_SYSTEM, lower)
        return not self.in_project(full) and bool(is_system)

    def deleting(self, path: str, *, recursive: bool = False) -> Risk:
        full = self.resolve(path)
        name = posixpath.basename(full).lower()
        written = self.writing(path)
        if written.kind == "guard":
            return written
        is_remade = name in _REMADE or name.endswith(_REMADE_ENDINGS)
        if _under(full, FRESH_FOLDER) or (is_remade and self.in_project(full)):
            return worst([low("delete", "Deletes files that tools make again"), written])
        if recursive and (self.is_vital(path) or re.fullmatch(f"{GAP}[^/]*/\\*?", path)):
            return WIPES
        if full[0] == GAP:
            return high("delete", f"Deletes {_UNKNOWN_TARGET}")
        if written.consequential:
            return worst([high("delete", "Deletes outside the project's own files"), written])
        if recursive:
            return high("delete", "Deletes a folder and all that is in it")
        if not self._is_scratch(full) or self.in_project(full):
            if _is_glob(name) or GAP in full:
                return high("delete", "Deletes every file that matches a pattern")
            if name.endswith(_DATA_ENDINGS) or self.is_secret(path):
                return high("delete", "Deletes a database or credentials, which git does not keep")
        return low("delete", "Deletes a file in the project")

    def patching(self, patch: str) -> Risk:
        """A patch in the format of Codex's `apply_patch`."""
        found = re.findall(r"(?m)^[ \t]*+\*\*\* (Add File|Update File|Delete File|Move to): (.+)", patch)
        return worst((self.deleting if act == "Delete File" else self.writing)(path.strip()) for act, path in found)
