import json
import re
import shutil
from pathlib import Path

import pytest
from temporalio.workflow import NondeterminismError

import handraise
from handraise import Invalid
from handraise.testing import replay
from tests.support.service import HISTORIES


@pytest.mark.parametrize("workflow", sorted(folder.name for folder in HISTORIES.iterdir()))
async def test_saved_histories_still_replay(workflow):
    assert await replay(HISTORIES / workflow) >= 1


@pytest.mark.parametrize(
    ("module", "planted", "named"),
    [
        ("workflows/answer.py", "import random; random.random()", "random.random"),
        ("core/drafting/loop.py", "import datetime; datetime.datetime.now()", "datetime.datetime.now"),
    ],
)
async def test_the_sandbox_catches_nondeterminism_that_changes_no_step(tmp_path, monkeypatch, module, planted, named):
    """The sandbox imports these modules anew, so it finds the changed copy."""
    package = Path(handraise.__file__).parent
    shutil.copytree(package, tmp_path / "handraise", ignore=shutil.ignore_patterns("__pycache__", "dashboard"))
    file = tmp_path / "handraise" / module
    text, count = re.subn(r"(?m)^( +)(if judged.passes|outcome = await)", rf"\1{planted}\n\g<0>", file.read_text())
    assert count == 1
    file.write_text(text)
    monkeypatch.syspath_prepend(tmp_path)

    with pytest.raises(Exception, match=f"Cannot access {named}"):
        await replay(HISTORIES / "answer" / "released.json")


async def test_a_history_that_the_code_no_longer_fits_is_refused(tmp_path):
    text = (HISTORIES / "answer" / "released.json").read_text()
    (tmp_path / "changed.json").write_text(text.replace(json.dumps("judge"), json.dumps("something_else")))
    for name in ("before", "later"):
        (tmp_path / f"{name}.json").write_text(text)

    with pytest.raises(NondeterminismError, match=r"While replaying .*changed\.json"):
        await replay(tmp_path)


async def test_a_history_without_its_start_is_refused(tmp_path):
    events = json.loads((HISTORIES / "answer" / "released.json").read_text())["events"]
    (tmp_path / "cut.json").write_text(json.dumps({"events": events[1:]}))

    with pytest.raises(Invalid, match="not a whole history"):
        await replay(tmp_path)
