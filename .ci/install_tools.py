"""Install programs from conda-forge into .tools: `python .ci/install_tools.py NAME...`."""

import asyncio
import sys

import rattler


async def install(names: list[str]) -> None:
    packages = await rattler.solve(["conda-forge"], names, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(packages, target_prefix=".tools", show_progress=False)


asyncio.run(install(sys.argv[1:]))
