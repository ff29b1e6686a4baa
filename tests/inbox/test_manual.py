import re
import textwrap

from handraise.core.risk.own import INBOX_TOOLS
from tests.support.data import ROOT

PAGE = (ROOT / "docs" / "inbox.md").read_text()


async def test_the_page_is_true(start, capsys):
    service = await start(worker=False)
    [example] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    names = {}
    exec("async def run(client):\n" + textwrap.indent(example, "    "), names)

    await names["run"](service.client)

    assert capsys.readouterr().out.strip() == re.search(r"print\(.*# (.*)", example)[1]
    assert (await service.client.inbox("nightly")).closed[0].response.delivery == "acknowledged"
    assert set(re.findall(r"^\| `(\w+)\(", PAGE, re.MULTILINE)) == set(INBOX_TOOLS)
    paths = (await (await service.http()).get("/openapi.json")).json()["paths"]
    calls = re.findall(r"^\| `(GET|PUT|POST) (/v1[^?` ]*)", PAGE, re.MULTILINE)
    assert calls and all(method.lower() in paths[path] for method, path in calls)
