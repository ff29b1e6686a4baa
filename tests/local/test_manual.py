import re
import tomllib

import pytest

from handraise.config import Config
from handraise.models.local.embedder import FILES, REPOSITORY, REVISION
from tests.support.data import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["local-model.md", "error-rate.md"])
def test_the_pages_config_is_an_agent_on_local(page):
    (config,) = blocks(page, "toml")

    assert Config.model_validate(tomllib.loads(config)).agents["triage"].judges_locally


def test_the_example_of_a_proof_holds():
    (example,) = blocks("error-rate.md", "python")

    exec(example, {})


def test_the_download_command_fetches_what_the_embedder_loads():
    assert {REPOSITORY, REVISION, *FILES} <= set(blocks("local-model.md", "sh")[0].split())
