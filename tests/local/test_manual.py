import tomllib

import pytest

from handraise.config import Config
from handraise.models.local.embedder import FILES, REPOSITORY, REVISION
from tests.support.manual import blocks


@pytest.mark.parametrize("page", ["local-model", "error-rate"])
def test_the_pages_config_is_an_agent_on_local(page):
    (config,) = blocks(page, "toml")

    assert Config.model_validate(tomllib.loads(config)).agents["triage"].judges_locally


def test_the_example_of_a_proof_holds():
    (example,) = blocks("error-rate", "python")

    exec(example, {})


def test_the_download_command_fetches_what_the_embedder_loads():
    assert {REPOSITORY, REVISION, *FILES} <= set(blocks("local-model", "sh")[0].split())
