"""The TypeScript client's own tests, from its packed tarball against a real service, and its generated types."""

import base64
import json
import tomllib

import pytest

from docs import typescript_types
from handraise.config import Config
from tests.support.clients import support
from tests.support.data import ROOT
from tests.support.processes import run
from tests.support.receivers import HttpReceiver
from tests.support.reuse import openapi
from tests.support.typescript import PACKAGE, PEERS, app, caller_of, esbuild

SECRET = f"whsec_{base64.b64encode(bytes(range(32))).decode()}"
TESTS = PACKAGE / "test"


def test_the_types_are_those_of_the_spec():
    expected = typescript_types.up_to_date(openapi())

    assert typescript_types.FILE.read_text("utf-8") == expected, "Run `python docs/generate.py`."
    assert "documents?: (Document | string)[];" in expected


def test_the_package_has_the_products_version_and_no_dependencies():
    package = json.loads((PACKAGE / "package.json").read_text())

    assert package["version"] == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert "dependencies" not in package


async def passes(folder, service, tests, **env):
    env |= await caller_of(service) | {"REVIEWER_TOKEN": await service.token("sam", "reviewer")}
    # In one process and one after another, since they share the person's queue.
    imports = "".join(f'await import("./{test.stem}.js");' for test in tests)
    ran = await run("--input-type=module", "--eval", imports, program=["node"], cwd=folder, env=env)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert f"pass {sum(test.read_text().count(chr(10) + 'test(') for test in tests)}\n" in ran.stdout


@pytest.mark.timeout(300)
async def test_the_packages_own_tests_pass(start, tarball, tmp_path):
    folder = app(tmp_path, tarball, *TESTS.glob("*.ts"))
    # For no platform, so that it fails on any module of Node's.
    bundle = ["--bundle", "--platform=neutral", "--format=iife", "--global-name=handraise", "--outfile=edge.js"]
    esbuild("handraise", *bundle, cwd=folder)
    async with HttpReceiver().listening() as receiver:
        channel = {"url": f"http://{receiver.address}", "secret": SECRET, "events": ["request.done"]}
        service = await start(Config(agents={"support": support()}, webhooks={"app": channel}))
        await service.client.ask("support", "Hours?")
        [post] = await receiver.gets(1)
        await service.stop()
    webhook = json.dumps({"secret": SECRET, "body": post.body, "headers": post.headers})

    await passes(folder, await start(support()), sorted(TESTS.glob("*.test.ts")), WEBHOOK=webhook)


async def test_the_adapter_also_fits_the_ai_sdk_that_supports_node_20(start, tarball, tmp_path):
    folder = app(tmp_path, tarball, *TESTS.glob("*.ts"), peers=PEERS | {"ai": "ai-6"})

    await passes(folder, await start(support()), [TESTS / "ai.test.ts"])
