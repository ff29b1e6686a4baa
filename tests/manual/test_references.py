"""What any page of the manual names must exist, and what exists must be named."""

import re
import shlex
import tomllib

import click
import pytest
from pydantic import BaseModel

from docs import generate
from handraise.cli.group import handraise
from handraise.config import Config
from handraise.core.notifications.channel import EVENT_TYPES
from tests.support.data import ROOT
from tests.support.manual import PAGES, blocks, text_of
from tests.support.reuse import openapi

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"^```.*?^```", "", text_of(page), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def shape(method, path):
    return method.upper(), re.sub(r"{\w+}", "{}", path)


@pytest.fixture(scope="module")
def routes():
    paths = openapi()["paths"]
    return {shape(method, path) for path, methods in paths.items() for method in methods}


@every_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"


@every_page
def test_configs_load(page):
    for block in blocks(page, "toml"):
        Config.model_validate(tomllib.loads(block))


@every_page
def test_commands_and_their_options_exist(page):
    typed = "\n".join(blocks(page, "sh")).replace("\\\n", " ")
    lines = re.findall(r"(?:^|[|(] ?)handraise ([^|)\n]*)", typed, re.MULTILINE)
    for line in lines + re.findall(r"`handraise ([a-z][^`]*)`", prose(page).partition(generate.START)[0]):
        command, words = handraise, shlex.split(line, comments=True)
        words = words[: words.index("--")] if "--" in words else words  # The rest is another program's.
        while isinstance(command, click.Group) and words and re.fullmatch("[a-z][a-z-]*", words[0]):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        known = {"--help", *(name for option in command.params for name in option.opts + option.secondary_opts)}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, line


@every_page
def test_routes_exist(page, routes):
    named = re.findall(r"\b(GET|POST|PUT|PATCH|DELETE) (/v1/[\w{}/.-]*[\w}])", text_of(page))

    assert {shape(*route) for route in named} <= routes


@every_page
def test_source_files_exist(page):
    for name in re.findall(r"`((?:\w+/)+\w+\.py)`", prose(page)):
        assert any((ROOT / folder / name).exists() for folder in (".", "handraise", "tests")), name


def test_every_event_is_named():
    assert set(EVENT_TYPES) <= set(re.findall(r"`([\w.]+)`", text_of("api")))


@pytest.mark.parametrize("page", generate.PARTS)
def test_the_reference_says_what_the_code_does(page):
    assert text_of(page) == generate.up_to_date(page), "Run `python docs/generate.py`."


def test_a_config_key_with_no_description_is_refused():
    class Table(BaseModel):
        new_key: int = 1

    with pytest.raises(ValueError, match="new_key has no description"):
        list(generate.config_tables(Table, "table", "Table"))


def test_every_page_is_reached_from_the_readme():
    reached = [ROOT / "README.md"]
    for page in reached:
        linked = {(page.parent / to).resolve() for to in re.findall(r"\]\((?!https?:)([^)#]+\.md)", prose(page))}
        reached += linked - set(reached)

    assert set(ROOT.glob("docs/**/*.md")) <= set(reached)
