from click.testing import CliRunner

from handraise.cli.output import print_fields
from handraise.cli.reviews import tasks
from tests.inbox.support import TOKEN


async def test_each_kind_is_shown_and_answered_in_a_terminal(start):
    client = (await start(worker=False)).client
    for kind, typed, expected in (
        ("do", "m\n\n", "Done."),
        ("do", "d\nNo access.\n", "Declined.\nReason: No access."),
        ("choose", "3\n1\n", "Chose: 2"),
        ("choose", "a\nNeither\n.\n", "Answered: Neither"),
        ("answer", "a\nOne\n\nq\n.\n", "Answered: One\n\nq"),
        ("answer", f"a\nIt printed {TOKEN}\n.\nr\n", "Answered: It printed [secret]"),
        ("answer", f"a\n{TOKEN}\n.\nc\n", f"Answered: {TOKEN}"),
    ):
        options = ["2", "1"] if kind == "choose" else None
        task = await client.assign("c", kind, "Well? \x1b[2J", detail="[bold]More[/]", options=options)
        review = await client.review(task.id)
        with CliRunner().isolation(input=f"s\n{typed}") as (out, *_):
            print_fields(tasks.fields_of(review))
            assert tasks.ask(review) is None
            fields = tasks.ask(review)
            shown = out.getvalue().decode()

        await client.decide(task.id, **fields)

        assert (await client.get(task.id)).response.as_text().partition("\n")[2] == expected
        assert "Well? \\u{1b}[2J" in shown and "[bold]More[/]" in shown
        assert ("Option 2" in shown) == (kind == "choose")
