"""Finding the `temporal` command, or installing it once."""

import os
import shutil
from pathlib import Path

import platformdirs
from filelock import AsyncFileLock

from handraise.core.errors import ConfigError

SETTING = "HANDRAISE_TEMPORAL_BIN"


def _cached() -> Path:
    return platformdirs.user_cache_path("handraise", appauthor=False) / (
        "temporal.exe" if os.name == "nt" else "temporal"
    )


def installed_binary() -> Path | None:
    if given := os.environ.get(SETTING):
        if not (found := shutil.which(given)):
            raise ConfigError(f"{SETTING} is {given}, which is not a program.")
        return Path(found)
    if found := shutil.which("temporal"):
        return Path(found)
    return _cached() if _cached().exists() else None


async def temporal_binary() -> Path:
    if found := installed_binary():
        return found
    binary = _cached()
    binary.parent.mkdir(parents=True, exist_ok=True)
    async with AsyncFileLock(binary.with_name("temporal.lock")):
        if not binary.exists():
            await _install(binary)
    return binary


async def _install(binary: Path) -> None:
    import rattler
    from rich.console import Console

    console, work = Console(stderr=True), binary.with_name("installing")
    console.print("Installing Temporal from conda-forge (once, about 50 MB)...", highlight=False)
    shutil.rmtree(work, ignore_errors=True)
    try:
        with console.status("Downloading and unpacking"):
            packages = await rattler.solve(
                ["conda-forge"],
                ["temporalio-cli"],
                gateway=rattler.Gateway(cache_dir=work / "index"),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            await rattler.install(
                packages, target_prefix=work / "prefix", cache_dir=work / "cache", show_progress=False
            )
        # The last step, so that an install that was cut short is never taken for a whole one.
        next((work / "prefix").glob(f"**/bin/{binary.name}")).replace(binary)
    except Exception as error:  # rattler's errors share no base class.
        raise ConfigError(
            f"Temporal could not be installed from conda-forge ({error}). Install the Temporal CLI yourself, and put "
            f"it on PATH or in {SETTING}."
        ) from error
    finally:
        shutil.rmtree(work, ignore_errors=True)
