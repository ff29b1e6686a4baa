import json

import pytest

import handraise
from tests.support.forking import forked
from tests.support.invoices import INVOICE
from tests.support.manual import blocks
from tests.support.processes import run
from tests.support.service import agent


async def test_eval_compares_field_by_field_and_names_the_fields_most_often_wrong(start, cli, tmp_path):
    right = {"total": 10, "due": "2026-03-01", "lines": [{"what": "Ink", "count": 1}, {"what": "Pen", "count": 1}]}
    miscounted = right | {"lines": [line | {"count": 2} for line in right["lines"]]}
    drafts = [right | {"total": 10.0}, miscounted, miscounted | {"total": 11}, miscounted | {"due": "March"}]
    service = await start(agent({f"q{n}": json.dumps(each) for n, each in enumerate(drafts)}, schema=INVOICE))
    rows = [{"query": f"q{n}", "expected": right} for n in range(4)]
    (file := tmp_path / "past.jsonl").write_text("\n".join(map(json.dumps, rows)))

    report = await service.client.evaluate("support", rows)
    ran = await cli("eval", "support", str(file))

    assert (report.released, report.wrong, report.held) == (3, 2, {"does_not_fit": 1})
    assert [tuple(vars(each).values()) for each in report.wrong_fields] == [
        ("lines[].count", 3, 4, 2),
        ("total", 1, 4, 1),
        ("due", 1, 4, 0),
    ]
    assert "lines[].count  3 of 4: 75.0%" in ran.out, ran.err
    assert "total is 11, not 10." in ran.out
    with pytest.raises(handraise.Invalid, match="line 1: expected does not fit the schema"):
        await service.client.evaluate("support", [{"query": "q0", "expected": "Ten."}])


async def test_a_terminal_asks_for_each_field(start, cli):
    service = await start(agent('{"total": "ten", "note": "7", "due": "soon", "paid": true}', schema=INVOICE))
    review = await service.hold()

    ran = await cli("review", stdin="e\n10.50\n0042\n-\n\nEUR\n\n\nMisread.\n")

    assert "[a]pprove" not in ran.out
    answer = (await service.client.get(review.id)).answer
    assert answer == '{"total": 10.50, "note": "0042", "paid": true, "currency": "EUR"}'


@pytest.mark.server
async def test_the_guides_configs_load_and_its_program_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("HANDRAISE_DATA", str(tmp_path))
    for config in blocks("structured-answers", "toml"):
        assert handraise.Config.parse(config.encode(), "the guide").agent("invoices").schema

    ran = await run("-c", *blocks("structured-answers", "python"), program=forked())

    assert ran.stdout == "12.5\n", ran.stderr
